// Drives kit.DropZone. A row with a progress bar is still in flight.
import { all, csrfHeader, on } from "./page.js";

const requests = new WeakMap();
const changed = (uploader) => uploader.dispatchEvent(new Event("input", { bubbles: true }));

function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(size || 1) / 3));
  const scaled = size / 1000 ** power;
  return `${scaled.toFixed(power && scaled < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function addRow(uploader, name, size) {
  const row = uploader.querySelector("template").content.firstElementChild.cloneNode(true);
  row.querySelector(".upload-name").textContent = name;
  row.querySelector("button").ariaLabel = `Remove ${name}`;
  row.querySelector(".upload-note").textContent = size;
  uploader.querySelector("ul").append(row);
  return row;
}

// uploadsOf describes a form's finished uploads, which the server keeps for a day.
export const uploadsOf = (form) => all(".upload input:enabled", form).map(({ value, parentElement: row }) => ({
  id: value, name: row.querySelector(".upload-name").textContent, size: row.querySelector(".upload-note").textContent,
}));

// putUploadsBack lists those of some uploads that a form lacks.
export function putUploadsBack(form, uploads) {
  const uploader = form.querySelector("[data-upload]");
  for (const { id, name, size } of uploads) {
    if (!uploader || uploadsOf(form).some((listed) => listed.id === id)) continue;
    const row = addRow(uploader, name, size);
    row.querySelector("progress").remove();
    Object.assign(row.querySelector("input"), { value: id, disabled: false });
    changed(uploader);
  }
}

function upload(uploader, file) {
  const row = addRow(uploader, file.name, bytes(file.size));
  const [bar, note, input] = ["progress", ".upload-note", "input"].map((part) => row.querySelector(part));

  const url = new URL(uploader.dataset.upload, location.href);
  url.searchParams.set("name", file.name);
  const request = new XMLHttpRequest();
  requests.set(row, request);
  request.open("POST", url);
  request.responseType = "json";
  request.setRequestHeader(...csrfHeader);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
  request.onloadend = () => {
    bar.remove();
    if (request.responseURL && request.responseURL !== url.href) {
      // Redirected, since the sign-in has expired.
      location.assign(request.responseURL);
    } else if (request.response?.id) {
      input.value = request.response.id;
      input.disabled = false;
      changed(uploader);
    } else {
      row.classList.add("error");
      note.textContent = request.response?.error ?? "The upload failed. Add the file again.";
    }
  };
  request.send(file);
}

on("change", "[data-upload]", (uploader, { target: picker }) => {
  for (const file of picker.files) upload(uploader, file);
  picker.value = "";
});

on("dragover", ".drop-zone", (zone, event) => {
  event.preventDefault();
  zone.classList.add("dragging");
});
on("dragleave", ".drop-zone", (zone) => zone.classList.remove("dragging"));
on("drop", ".drop-zone", (zone, event) => {
  event.preventDefault();
  zone.classList.remove("dragging");
  for (const file of event.dataTransfer.files) upload(zone.parentElement, file);
});

on("click", ".upload button", (button) => {
  const row = button.closest(".upload");
  const uploader = row.closest("[data-upload]");
  requests.get(row)?.abort();
  row.remove();
  uploader.querySelector("[type=file]").focus();
  changed(uploader);
});
