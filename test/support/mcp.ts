import { Client, type ClientOptions, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CLI, isolatedEnv } from './cli.js';
import { QUICK_START } from './quick-start.js';

const INFO = { name: 'test', version: '1' };

/** The SDK's own client, on a server's /mcp. */
export async function mcpClient(url: string, token?: string, options?: ClientOptions): Promise<Client> {
  const client = new Client(INFO, options);
  const requestInit = token ? { headers: { authorization: `Bearer ${token}` } } : {};
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

/** The same, on `podtrail mcp`. */
export async function mcpCommand(args: readonly string[]): Promise<Client> {
  const client = new Client(INFO);
  const env = isolatedEnv() as Record<string, string>;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [...QUICK_START, CLI, 'mcp', ...args], env }),
  );
  return client;
}

/** `data` is what is between the tags. */
export async function askTool(client: Client, name: string, given: Record<string, unknown> = {}) {
  const { content, isError = false } = await client.callTool({ name, arguments: given });
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  return { text, isError, data: /<cluster-data>\n(.*)\n<\/cluster-data>/s.exec(text)![1] };
}
