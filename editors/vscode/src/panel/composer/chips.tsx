// The attachments that wait in the composer.

import type { Chip } from "../../shared/bridge";
import { Icon, IconButton } from "../controls";
import { draft, focusRequests } from "../store";

const CHIP_ICONS = { file: "file", folder: "folder", selection: "selection", diagnostics: "warning", text: "note" };

export function Attached({ chip }: { chip: Chip }) {
  const { label, attachment } = chip;
  const remove = () => {
    draft.value = { ...draft.value, chips: draft.value.chips.filter((other) => other !== chip) };
    focusRequests.value++;
  };
  return (
    <span class="chip">
      {attachment.type === "image" ? (
        <img alt="" src={`data:${attachment.mediaType};base64,${attachment.data}`} />
      ) : (
        <Icon name={CHIP_ICONS[attachment.type]} />
      )}
      <span class="clip" title={label}>
        {label}
      </span>
      <IconButton icon="close" label={`Remove ${label}`} onClick={remove} />
    </span>
  );
}

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** The server's limit, checked here so that the refusal comes at the paste. */
const MAX_BYTES = 3_750_000;

/** A picture that was pasted or dropped. */
export async function pictureChip(file: File): Promise<Chip> {
  if (!TYPES.includes(file.type))
    throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP picture. Attach other files with @.`);
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than ${MAX_BYTES / 1e6} MB.`);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}.`));
    reader.readAsDataURL(file);
  });
  return {
    label: file.name,
    attachment: { type: "image", mediaType: file.type, data: url.slice(url.indexOf(",") + 1) },
  };
}
