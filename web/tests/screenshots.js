// Usage: TARRY=build/tarry node web/tests/screenshots.js FOLDER [LOOK...]
// Photographs every page, in each of the looks below or in those that are named.
import { join } from "node:path";
import { launchBrowser, PHONE, signIn, startEngine } from "./harness.js";
import { addSamples, SHOWN_FILES, tour } from "./tour.js";

const LOOKS = {
  light: {},
  dark: { locale: "de-DE", colorScheme: "dark" },
  phone: { viewport: PHONE },
};
const [folder, ...chosen] = process.argv.slice(2);
const [engine, browser] = await Promise.all([startEngine(SHOWN_FILES), launchBrowser()]);
try {
  await addSamples(engine);
  for (const look of chosen.length ? chosen : Object.keys(LOOKS)) {
    const page = await signIn(browser, engine, LOOKS[look]);
    await tour(page, (name) => page.screenshot({ path: join(folder, `${name}-${look}.png`) }));
    page.faults.forEach((fault) => console.error(fault));
    await page.close();
  }
} finally {
  await browser.close();
  await engine.stop();
}
