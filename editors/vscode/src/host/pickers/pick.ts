import * as vscode from "vscode";

/** A quick pick whose items may have buttons. Resolves with the item that was chosen, and the button if one was pressed. */
export function pick<Item extends vscode.QuickPickItem>(
  placeholder: string,
  items: Item[] | Promise<Item[]>,
): Promise<{ item: Item; button?: vscode.QuickInputButton } | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  Object.assign(picker, { placeholder, matchOnDescription: true, busy: true });
  const choice = new Promise<{ item: Item; button?: vscode.QuickInputButton } | undefined>((resolve, reject) => {
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      if (item) resolve({ item });
    });
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve(undefined));
    Promise.resolve(items).then((list) => {
      Object.assign(picker, { items: list, busy: false });
      const current = list.filter(({ picked }) => picked);
      if (current.length > 0) picker.activeItems = current;
    }, reject);
  });
  picker.show();
  return choice.finally(() => picker.dispose());
}

export function button(icon: string, tooltip: string): vscode.QuickInputButton {
  return { iconPath: new vscode.ThemeIcon(icon), tooltip };
}

/** The fields that mark the item now in force. */
export function ticked(picked: boolean): Pick<vscode.QuickPickItem, "picked" | "iconPath"> {
  return { picked, iconPath: new vscode.ThemeIcon(picked ? "check" : "blank") };
}
