// Pictures that are pasted or dropped into the composer.

import type { Chip } from "../../shared/bridge";

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_MEGABYTES = 5;

export async function pictureChip(file: File): Promise<Chip> {
  if (!TYPES.includes(file.type))
    throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP picture. Attach other files with @.`);
  if (file.size > MAX_MEGABYTES << 20) throw new Error(`${file.name} is larger than ${MAX_MEGABYTES} MB.`);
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
