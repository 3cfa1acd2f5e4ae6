// What this page uses of Debian's marked 4 and Chart.js 3, whose scripts each define one global.

interface MarkdownCell {
  tokens: MarkdownToken[];
}

interface MarkdownToken {
  type: string;
  raw: string;
  text?: string;
  tokens?: MarkdownToken[];
  depth?: number;
  ordered?: boolean;
  start?: number | "";
  items?: MarkdownToken[];
  header?: MarkdownCell[];
  rows?: MarkdownCell[][];
  align?: (string | null)[];
}

declare const marked: {
  lexer(text: string, options: { gfm: boolean; breaks: boolean; mangle: boolean }): MarkdownToken[];
};

declare class Chart {
  static instances: Record<string, Chart>;
  static defaults: { color: string; borderColor: string; font: { family: string } };
  constructor(canvas: HTMLCanvasElement, configuration: object);
  canvas: HTMLCanvasElement;
  destroy(): void;
}
