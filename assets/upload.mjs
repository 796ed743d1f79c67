// Sends a file's bytes as they are. dcc.Upload would hold them in the tab as base64.
//
// A label with `data-upload` gets a file input, and reports to the Dash store of that name.
import { byId, link, showTransfer, tellDash } from "./dom.mjs";

function send(file, limit, finish) {
  if (file.size > limit) return finish({ size: file.size });
  const request = new XMLHttpRequest();
  const box = showTransfer(file.name, "Uploading", () => request.abort());
  request.upload.onprogress = ({ loaded, total }) => {
    if (total) box.querySelector("progress").value = loaded / total;
  };
  request.onload = () => {
    const { id, error = `The server refused the upload (${request.status}).` } = request.response ?? {};
    finish(id ? { id, name: file.name } : { error });
  };
  request.onerror = () =>
    finish({ error: `${file.name} could not be sent. Is it a file, and is oddsift still running?` });
  request.onloadend = () => box.remove();
  request.responseType = "json";
  request.open("PUT", link("/api/uploads"));
  request.send(file);
}

export function startUpload(label) {
  const finish = (data) => tellDash(label.dataset.upload, { data: { ...data, at: Date.now() } });
  let last = [];
  const take = (files) => {
    last = [...files];
    if (files.length > 1) finish({ error: "Drop one file at a time: each becomes a review." });
    else if (files.length) send(files[0], Number(label.dataset.limit), finish);
  };
  const input = Object.assign(document.createElement("input"), { type: "file", className: "unseen" });
  input.onchange = () => {
    take(input.files);
    input.value = "";
  };
  label.append(input);
  if (label.id !== "drop-zone") return;
  input.id = "upload";
  byId("upload-again").onclick = () => take(last);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!label.isConnected) return;
      label.classList.toggle("armed", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
}
