import { serve } from "../rpc/channel";
import type { LayoutApi } from "./drawing";
import { place } from "./place";

serve<LayoutApi>({ place: ({ drawing, unfolded }) => place(drawing, unfolded) });
