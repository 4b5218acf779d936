import { test } from "@playwright/test";

/**
 * Gives a function that notes a figure. They are printed as a Markdown table when the group's tests end. Of several
 * for one cell, the worst counts.
 */
export function table(title: string): (row: string, column: string, figure: number) => void {
  const rows = new Map<string, Map<string, number>>();
  test.afterAll(() => {
    const columns = [...new Set([...rows.values()].flatMap((row) => [...row.keys()]))];
    const lines = [
      [title, ...columns],
      ["---", ...columns.map(() => "---:")],
      ...[...rows].map(([name, row]) => [name, ...columns.map((column) => row.get(column) ?? "")]),
    ];
    console.log(`\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}\n`);
  });
  return (row, column, figure) => {
    const cells = rows.get(row) ?? new Map<string, number>();
    rows.set(row, cells.set(column, Math.max(figure, cells.get(column) ?? figure)));
  };
}
