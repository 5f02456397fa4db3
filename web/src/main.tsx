import "./ui/tokens.css";
import "./ui/ui.css";
import { render } from "preact";
import { FIRST_EXAMPLE, openExample } from "./files/examples";
import { App } from "./shell/App";
import { followScript } from "./state/graph";
import { followDrawing } from "./state/placement";

openExample(FIRST_EXAMPLE);
followScript();
followDrawing();
render(<App />, document.getElementById("app") ?? document.body);
