import type { Disposable } from "vscode";

/** Something that owns disposables, and ends them with itself. */
export class Disposer implements Disposable {
  private readonly owned: Disposable[] = [];

  protected own<T extends Disposable>(disposable: T): T {
    this.owned.push(disposable);
    return disposable;
  }

  dispose(): void {
    for (const disposable of this.owned.splice(0).reverse()) disposable.dispose();
  }
}
