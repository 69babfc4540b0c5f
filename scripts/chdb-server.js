#!/usr/bin/env node
// Serves ClickHouse's embedded engine as the tests expect of clickhouse-server: on loopback, on the port in its configuration.
// It runs one request at a time, and checks no password.
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const zlib = require('node:zlib');
const { Session } = require('chdb');

const settings = fs.readFileSync(process.argv[2].replace('--config-file=', ''), 'utf8');
// The engine would take the server's config.xml in this directory for its own.
fs.mkdirSync('engine', { recursive: true });
process.chdir('engine');
const session = new Session(path.resolve('data'));
const binary = ' FORMAT RowBinary\n';
const quoted = (text, mark) => mark + text.replaceAll('\\', '\\\\').replaceAll(mark, '\\' + mark) + mark;

function answer(parameters, body) {
  session.query('USE ' + quoted(parameters.get('database') ?? 'default', '`'));
  parameters.delete('database');
  parameters.forEach((value, name) => session.query(`SET ${name} = ${quoted(value, "'")}`));
  const data = body.indexOf(binary);
  if (data < 0) {
    return session.query(body.toString(), 'TabSeparated');
  }
  // The engine takes queries as text, so binary rows go by a file.
  const file = path.resolve('rows.bin');
  fs.writeFileSync(file, body.subarray(data + binary.length));
  return session.query(`${body.subarray(0, data)} FROM INFILE ${quoted(file, "'")} FORMAT RowBinary`);
}

session.query("SET session_timezone = 'UTC'");
const server = http.createServer(async (request, response) => {
  try {
    const sent = Buffer.concat(await request.toArray());
    const body = request.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(sent) : sent;
    response.end(answer(new URLSearchParams(request.url.split('?')[1]), body));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
});
server.keepAliveTimeout = 0;
server.listen(Number(settings.match(/<http_port>(\d+)/)[1]), '127.0.0.1');
