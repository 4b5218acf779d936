import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig(
  // The extension has a stricter configuration of its own.
  { ignores: ["editors/vscode", "**/target"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: ["src/**"], languageOptions: { globals: globals.nodeBuiltin } },
  // The trace page, and the test that sends functions into it.
  { files: ["src/**", "tests/it/extensions/trace-page.js"], languageOptions: { globals: globals.browser } },
);
