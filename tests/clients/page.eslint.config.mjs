// For the chat page. It is run from the project's folder, since ESLint reads nothing above the folder it starts in.
import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the browser's names.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Use element()." })),
      ],
    },
  },
];
