// This module is provided by web/reference.ts.

declare module "virtual:reference" {
  export interface Entry {
    name: string;
    signature: string;
    doc: string;
  }
  export const ops: import("gradscope").OpInfo[];
  export const scopeMembers: Entry[];
  export const graphMembers: Entry[];
}
