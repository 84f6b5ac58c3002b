import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { Mutex } from 'async-mutex';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import { VERSION } from '../../libs/runtime/version.js';
import { MAX_MCP_BYTES } from '../api/limits.js';
import { createMcpServer, type McpOptions } from '../api/mcp/server.js';
import type { ToolSource } from '../api/mcp/tools.js';
import { ask, type StoryFlags } from './ask/why.js';
import { withBackend } from './backend.js';
import { checkFiles } from './files.js';
import { EXIT, printError } from './terminal.js';
import { chosen } from './zone.js';

/** The SDK stops listening after a message that is too long. The client must see that, and not wait for ever. */
class Transport extends StdioServerTransport {
  override close(): Promise<void> {
    process.exitCode = EXIT.usage;
    process.stdin.destroy();
    return super.close();
  }
}

/** Serves until standard input has ended, and what was asked by then has its answer. */
async function serve(cluster: string | undefined, lend: McpOptions['withSource']): Promise<void> {
  // One call at a time, since a data directory opens only once in a process.
  const turns = new Mutex();
  const options: McpOptions = {
    version: VERSION,
    withSource: (work) => turns.runExclusive(() => lend(work)),
    explain: messageOf,
    cluster,
    zone: chosen.zone,
  };
  // The SDK drops the calls in hand when its input ends, which would leave a shell's pipe without answers.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new Transport(input, process.stdout, { maxBufferSize: MAX_MCP_BYTES });
  serveStdio(() => createMcpServer(options), { transport, onerror: (error) => printError(error.message) });
  if (process.stdin.isTTY) printError('Waiting for an MCP client on standard input. An assistant starts this command.');
  await finished(process.stdin, { writable: false }).catch(() => undefined);
  await setImmediate();
  await turns.waitForUnlock();
}

/** A client waits only so long for its greeting, so the files are read meanwhile. */
async function serveFiles(files: string[], flags: StoryFlags): Promise<void> {
  if (files.includes('-'))
    throw new PodtrailError('BAD_INPUT', 'Standard input carries the protocol. Save that to a file, and name it.');
  checkFiles(files, { folders: true });
  let lend: (source: ToolSource) => void;
  const source = new Promise<ToolSource>((resolve) => (lend = resolve));
  const served = serve(flags.cluster, async (work) => work(await source));
  try {
    await ask(flags, (read) => {
      lend(read);
      return served;
    });
  } finally {
    // Files that give no answer end the command.
    process.stdin.destroy();
  }
}

export async function runMcp(flags: StoryFlags): Promise<void> {
  if (flags.filename) return serveFiles(flags.filename, flags);
  // A mistyped directory or URL ends the command at once. A server that is down fails only the calls meanwhile.
  // The plugin's source may read a whole cluster, which the greeting must not wait for.
  if (!flags.source) await withBackend(flags, () => Promise.resolve());
  // An assistant runs for days: between calls, the data directory is free, and a token's file is read anew.
  await serve(flags.cluster, (work) => withBackend(flags, work));
}
