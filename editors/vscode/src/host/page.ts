// The panel's page. It may load the extension's own script, style and font, and nothing else.

import { randomUUID } from "node:crypto";

/** `dist` is the address of the bundles' folder, and `source` its origin as a policy spells it. */
export function page(dist: string, source: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${source}; font-src ${source}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>pilcrow</title>
    <link rel="stylesheet" href="${dist}/panel.css">
  </head>
  <body><script nonce="${nonce}" src="${dist}/panel.js"></script></body>
</html>`;
}
