// API keys. They rest in SecretStorage, and reach the server only as environment variables.

import type * as vscode from "vscode";

/** The providers that have a key variable of their own. */
export const VENDORS = [
  { label: "Anthropic", provider: "anthropic", variable: "ANTHROPIC_API_KEY" },
  { label: "OpenAI", provider: "openai", variable: "OPENAI_API_KEY" },
] as const;

const SECRET = "keys";

/** Each key is filed under its owner: a vendor's provider name, or the address of a compatible server. */
export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async owners(): Promise<string[]> {
    return [...(await this.all()).keys()];
  }

  /** Stores a key, or forgets it if `key` is empty. */
  async set(owner: string, key: string): Promise<void> {
    const keys = await this.all();
    if (key) keys.set(owner, key);
    else keys.delete(owner);
    await this.secrets.store(SECRET, JSON.stringify([...keys]));
  }

  /** The variables for a server whose `base_url` option is `baseUrl`. An address's key goes with no other address. */
  async environment(baseUrl: unknown): Promise<Record<string, string>> {
    const variables: Record<string, string> = {};
    for (const [owner, key] of await this.all()) {
      const vendor = VENDORS.find(({ provider }) => provider === owner);
      if (vendor) variables[vendor.variable] = key;
      else if (owner === baseUrl) variables.PILCROW_API_KEY = key;
    }
    return variables;
  }

  private async all(): Promise<Map<string, string>> {
    return new Map(JSON.parse((await this.secrets.get(SECRET)) ?? "[]") as [string, string][]);
  }
}
