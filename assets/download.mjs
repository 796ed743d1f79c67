// Fetches an export before saving it. A plain link shows nothing while the file is being written,
// and a refusal would replace the page.
import { call, showTransfer, sleep, toast } from "./dom.mjs";
import { Outbox } from "./outbox.mjs";

export async function download({ file, kind }) {
  const stop = new AbortController();
  const box = showTransfer(`Exporting: ${kind}`, "You can go on working meanwhile", () => stop.abort());
  try {
    // The file must hold every answer given so far.
    while (Outbox.ofPage?.events.length && !stop.signal.aborted) await sleep(50);
    const response = await call(file, undefined, stop.signal);
    const href = URL.createObjectURL(await response.blob());
    const name = decodeURIComponent(response.headers.get("Oddsift-File-Name"));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    if (!stop.signal.aborted) toast(error);
  } finally {
    box.remove();
  }
}
