import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [{ ignores: [".venv"] }, js.configs.recommended, ...typescript.configs.recommended];
