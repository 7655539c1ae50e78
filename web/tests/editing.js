// What the stories of the editor do again and again.
import { readFileSync } from "node:fs";

export const log = (id, more = "") =>
  `<task type="log" id="${id}"><config><message>m</message></config>${more}</task>`;

export const card = (page) => page.getByRole("complementary");
export const fill = (page, label, text) => card(page).getByLabel(label).first().fill(text);
export const slots = (page) => page.locator(".slot");

/** A code editor follows the browser's selection with a delay, so `fill` would race with it. */
export async function retype(page, label, text) {
  await page.field(label).press("Control+a");
  await page.keyboard.insertText(text);
}

export async function add(page, slot, search) {
  await slots(page).nth(slot).click();
  await page.field("Search for a step").fill(search);
  await page.keyboard.press("Enter");
  await page.locator(".step:focus").waitFor();
}

export async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.button("Download").click()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

export const xmlOf = async (page) => (await download(page)).bytes.toString();

export async function openFile(page, content, name = "mine.xml") {
  const editor = await page.locator(".workspace").elementHandle();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name, mimeType: "text/xml", buffer: Buffer.from(content) });
  await editor.waitForElementState("hidden");
}

export async function begin(page, content) {
  await page.open("/new");
  await openFile(page, content);
}
