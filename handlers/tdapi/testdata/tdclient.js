// Drives Sluice with Treasure Data's Node client: node tdclient.js HOST KEY FOLDER.
// FOLDER holds stream.msgpack.gz and part.msgpack.gz.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const { TDClient } = require("td");

const [host, key, folder] = process.argv.slice(2);
const connect = (key) => {
  const client = new TDClient(key, { protocol: "http", host });
  return new Proxy({}, { get: (_, method) => promisify(client[method]).bind(client) });
};
const td = connect(key);
const file = (name) => fs.createReadStream(path.join(folder, name));

async function poll(ask, ...unfinished) {
  for (;;) {
    const reply = await ask();
    if (!unfinished.includes(reply.status)) return reply;
  }
}

const finished = (id) => poll(() => td.showJob(id), "queued", "running");

async function query(sql, format) {
  const { job_id } = await td.prestoQuery("shop", sql);
  const job = await finished(job_id);
  assert.equal(job.status, "success", job.debug.stderr);
  return td.jobResult(job_id, format);
}

async function create() {
  assert.equal((await td.serverStatus()).status, "ok");
  await assert.rejects(connect("wrong").listDatabases(), /API key/);
  await assert.rejects(td.createLogTable("shop", "orders"), /does not exist/);
  await td.createDatabase("shop");
  await td.createLogTable("shop", "orders");
  await td.createLogTable("shop", "spare");
  await assert.rejects(td.createLogTable("shop", "orders"), /already exists/);
  await assert.rejects(td.createItemTable("shop", "items"), /log/);
  await td.updateSchema("shop", "orders", [["sku", "string"]]);
  await td.updateSchema("shop", "orders", JSON.stringify([["sku", "string"], ["qty", "int"]]));
  await td.updateSchema("shop", "spare", { schema: JSON.stringify([["note", "string"]]) });
  const { tables } = await td.listTables("shop");
  assert.deepEqual(tables.map((table) => JSON.parse(table.schema).map(([name]) => name)), [["sku", "qty"], ["note"]]);
}

async function streamingImport() {
  const { size } = fs.statSync(path.join(folder, "stream.msgpack.gz"));
  for (const attempt of ["first", "repeated"]) {
    await td.import("shop", "orders", "msgpack.gz", file("stream.msgpack.gz"), size, "0123abcd");
    assert.equal(await query("SELECT sku, qty, time FROM orders", "tsv"), "0420\t2\t1790000000\n", attempt);
  }
  assert.match(await td.tail("shop", "orders", 1), /0420/);
}

async function bulkImport() {
  const session = () => td.showBulkImport("october");
  await td.createBulkImport("october", "shop", "orders");
  await td.bulkImportUploadPart("october", "kept", file("part.msgpack.gz"));
  await td.bulkImportUploadPart("october", "dropped", file("part.msgpack.gz"));
  await td.bulkImportDeletePart("october", "dropped");
  assert.deepEqual((await td.listBulkImportParts("october")).parts, ["kept"]);
  const { job_id } = await td.performBulkImport("october");
  const perform = await finished(job_id);
  assert.deepEqual([perform.status, perform.type, perform.query], ["success", "bulk_import_perform", "shop.orders"]);
  assert.equal((await poll(session, "performing")).valid_records, 2);
  await td.commitBulkImport("october");
  assert.equal((await poll(session, "committing")).status, "committed");
  await td.deleteBulkImport("october");
  assert.deepEqual((await td.listBulkImports()).bulk_imports, []);
  assert.equal(await query("SELECT sku, qty FROM orders ORDER BY time", "json"), '["0420",2]\n["b",3]\n["c",null]\n');
}

async function jobs() {
  const { job_id } = await td.hiveQuery("shop", "SELECT missing FROM orders", { priority: -1, retry_limit: 2 });
  const job = await finished(job_id);
  assert.deepEqual([job.status, job.type, job.priority, job.retry_limit], ["error", "hive", -1, 2]);
  assert.match(job.debug.stderr, /missing/);
  assert.deepEqual((await td.listJobs(0, 5, "error")).jobs.map((job) => job.job_id), [job_id]);
  assert.equal((await td.kill(job_id)).former_status, "error");
}

async function remove() {
  await td.swapTable("shop", "orders", "spare");
  await td.deleteTable("shop", "orders");
  assert.deepEqual((await td.listDatabases()).databases.map(({ name, count }) => [name, count]), [["shop", 3]]);
  await td.deleteDatabase("shop");
  assert.deepEqual((await td.listDatabases()).databases, []);
}

(async () => {
  for (const step of [create, streamingImport, bulkImport, jobs, remove]) await step();
  console.log("done");
})();
