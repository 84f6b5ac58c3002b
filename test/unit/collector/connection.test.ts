import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect as connectTo, type Socket } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../libs/kube/watch/connection.js';
import { proxyFor } from '../../../libs/kube/watch/proxy.js';
import { kubeconfigOf, scratchFiles, startFakeApi } from './fake-api.js';

describe('connect', () => {
  it('says what is missing, and never falls back to an address', async () => {
    const write = scratchFiles();
    const config = kubeconfigOf('prod', (await startFakeApi()).url);
    const kubeconfig = write('good', config);
    const asUser = (user: object) => scratchFiles()('as', { ...config, users: [{ name: 'prod', user }] });
    const cases = [
      [{}, /No cluster is configured/],
      [{ inCluster: true }, /works only in a Pod/],
      [{ kubeconfig: `${kubeconfig}-missing` }, /does not exist/],
      [{ kubeconfig: write('empty', '') }, /no current context/],
      [{ kubeconfig: write('broken', 'token: "secret\n') }, /^(?!.*secret).*cannot be read/s],
      [{ kubeconfig, context: 'dev' }, /no context "dev". It has: prod/],
      [{ kubeconfig: write('no-cluster', { ...config, clusters: [] }) }, /needs a cluster "prod"/],
      [{ kubeconfig: write('no-user', { ...config, users: [] }) }, /missing user "prod"/],
      [{ kubeconfig: asUser({ 'as-groups': ['ops'] }) }, /user "prod" has .* without "as"/],
      [{ kubeconfig: asUser({ as: 'ann', 'as-groups': 'ops' }) }, /user "prod" has a bad "as-groups"/],
    ] as const;
    for (const [options, message] of cases) {
      await expect(connect(options)).rejects.toMatchObject({
        code: 'BAD_INPUT',
        message: expect.stringMatching(message),
      });
    }
  });

  it('merges a list of files as kubectl does: the first wins, and a missing one is skipped', async () => {
    const write = scratchFiles();
    const { url } = await startFakeApi();
    const files = [
      write('1', kubeconfigOf('a', `${url}/first`)),
      write('2', kubeconfigOf('a', `${url}/second`)),
      write('3', kubeconfigOf('b', `${url}/third`)),
    ];
    const kubeconfig = [`${files[0]}-missing`, ...files].join(path.delimiter);
    expect(await connect({ kubeconfig })).toMatchObject({ clusterName: 'a', server: `${url}/first` });
    expect(await connect({ kubeconfig, context: 'b' })).toMatchObject({ contextName: 'b', server: `${url}/third` });
  });

  it('takes up a rotated token at the first 401, on the connection that it already has', async () => {
    const [api, write] = [await startFakeApi(), scratchFiles()];
    let valid = 'first';
    api.everything = (response, _query, { headers, socket }) =>
      response.writeHead(headers.authorization === `Bearer ${valid}` ? 200 : 401).end(String(socket.remotePort));
    write('token', 'first\n');
    const connection = await connect({
      kubeconfig: write('config', kubeconfigOf('a', api.url, { tokenFile: 'token' })),
    });
    onTestFinished(() => connection.close());
    const port = await connection.json('GET', '/version');

    write('token', (valid = 'second'));
    expect(await connection.json('GET', '/version')).toBe(port);
    valid = 'revoked';
    await expect(connection.json('GET', '/version')).rejects.toMatchObject({ status: 401 });
  });

  it('gives up on a plugin that hangs', async () => {
    const exec = { command: process.execPath, args: ['-e', 'setTimeout(() => {}, 600_000)'] };
    const kubeconfig = scratchFiles()('config', kubeconfigOf('a', (await startFakeApi()).url, { exec }));
    const connection = await connect({ kubeconfig, pluginTimeoutMs: 200 });
    await expect(connection.json('GET', '/version')).rejects.toThrow(/gave no answer in 0.2 s/);
  });

  it('acts as the user, uid, groups and extras that the kubeconfig names', async () => {
    const api = await startFakeApi();
    api.everything = (response, _query, { headersDistinct }) => response.end(JSON.stringify(headersDistinct));
    const user = { as: 'ann', 'as-uid': '7', 'as-groups': ['cn=a,ou=b', 'ops'], 'as-user-extra': { 'a.io/B': ['x'] } };
    const connection = await connect({ kubeconfig: scratchFiles()('config', kubeconfigOf('a', api.url, user)) });
    onTestFinished(() => connection.close());
    expect(await connection.json('GET', '/version')).toMatchObject({
      'impersonate-user': ['ann'],
      'impersonate-uid': ['7'],
      'impersonate-group': ['cn=a,ou=b', 'ops'],
      'impersonate-extra-a.io%2f%42': ['x'],
    });
  });

  it('tells a plugin of its cluster, if it asks', async () => {
    const [api, write] = [await startFakeApi(), scratchFiles()];
    api.everything = (response, _query, { headers }) => response.end(headers.authorization!.slice('Bearer '.length));
    write('ca.pem', 'the CA');
    const script = 'console.log(JSON.stringify({ status: { token: process.env.KUBERNETES_EXEC_INFO } }))';
    const exec = { command: process.execPath, args: ['-e', script], provideClusterInfo: true };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'east' } }];
    const clusters = [{ name: 'a', cluster: { server: api.url, 'certificate-authority': 'ca.pem', extensions } }];
    const kubeconfig = write('config', { ...kubeconfigOf('a', api.url, { exec }), clusters });
    const connection = await connect({ kubeconfig });
    onTestFinished(() => connection.close());
    const cluster = { server: api.url, 'certificate-authority-data': btoa('the CA'), config: { audience: 'east' } };
    expect(await connection.json('GET', '/version')).toMatchObject({ spec: { cluster } });
  });

  it("goes through the environment's proxy, names it when it refuses, and gives up on it when told", async () => {
    const api = await startFakeApi();
    const hungUp = new AbortController();
    const answers = [
      (socket: Socket) => {
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        pipeline(socket, connectTo(Number(new URL(api.url).port), '127.0.0.1'), socket, () => undefined);
      },
      (socket: Socket) => socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n'),
      (socket: Socket) => {
        onTestFinished(() => void socket.destroy());
        hungUp.abort(new Error('stopped'));
      },
    ];
    const proxy = createServer().on('connect', (_request, socket: Socket) => answers.shift()!(socket));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    const connection = await connect({
      kubeconfig: scratchFiles()('config', kubeconfigOf('a', 'http://cluster.invalid')),
      environment: { HTTP_PROXY: `ann:secret@${address}` },
    });
    expect(await connection.json('GET', '/version')).toMatchObject({ items: [] });
    await expect(connection.json('GET', '/version')).rejects.toThrow(`407 (through the proxy ${address})`);
    await expect(connection.json('GET', '/version', hungUp.signal)).rejects.toThrow('stopped');
  });

  it('lets a SOCKS proxy look the server up, and gives it no deadline that would cut a quiet watch', async () => {
    const kubeconfig = scratchFiles()('config', kubeconfigOf('a', 'https://cluster.invalid'));
    const connection = await connect({ kubeconfig, environment: { HTTPS_PROXY: 'socks5://proxy.invalid' } });
    expect((await connection.requestOptions()).agent).toMatchObject({ shouldLookup: false, timeout: null });
  });
});

describe('proxyFor', () => {
  const isProxied = (host: string, NO_PROXY: string) =>
    !!proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });

  it.each([
    ['', ['localhost:6443', '127.8.0.1', '[::1]:6443'], ['k8s.test', '192.0.2.1']],
    ['*', ['k8s.test', '192.0.2.1'], []],
    ['other.test, K8s.test', ['k8s.test', 'api.k8s.test:6443'], ['notk8s.test']],
    ['.k8s.test,*.eks.test', ['api.k8s.test', 'a.b.eks.test'], ['k8s.test', 'eks.test']],
    ['k8s.test:443,192.0.2.1:6443', ['k8s.test', '192.0.2.1:6443'], ['k8s.test:6443', '192.0.2.1']],
    ['192.0.2.0/25,2001:db8::/64', ['192.0.2.127', '[2001:db8::5]'], ['192.0.2.128', '[2001:db8:1::5]']],
    ['2001:db8::1,[2001:db8::2]:443', ['[2001:db8::1]:6443', '[2001:db8::2]'], ['[2001:db8::2]:6443']],
    [',:443,192.0.2.0/99,192.0.2.0/,2.1', [], ['192.0.2.1', 'k8s.test']],
  ])('reads NO_PROXY=%s as Go does', (rules, direct, proxied) => {
    expect([...direct, ...proxied].filter((host) => isProxied(host, rules))).toEqual(proxied);
  });

  it("takes the scheme's own variable, capitals first, and never repeats a bad one", () => {
    const url = new URL('https://k8s.test');
    expect(proxyFor(url, { HTTP_PROXY: 'a.test', ALL_PROXY: 'a.test' })).toBeUndefined();
    expect(proxyFor(url, { HTTPS_PROXY: 'a.test:1', https_proxy: 'b.test' })?.href).toBe('http://a.test:1/');
    expect(proxyFor(url, { https_proxy: 'socks5://b.test' })?.protocol).toBe('socks5:');
    expect(() => proxyFor(url, { HTTPS_PROXY: 'ftp://a:secret@b' })).toThrow(/^(?!.*secret)HTTPS_PROXY must look/);
  });
});
