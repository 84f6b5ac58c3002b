import { existsSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { CACHE, installOnce, run } from './install.js';

export const KUBERNETES_VERSION = '1.37.2';

/** Builds the control plane from the Go module beside this folder. The first time, that takes several minutes. */
export async function installKubernetes(): Promise<Record<'etcd' | 'apiServer' | 'scheduler' | 'controllers', string>> {
  const name = `kubernetes-${KUBERNETES_VERSION}`;
  const folder = path.join(CACHE, name, 'bin');
  const controllers = path.join(folder, 'kube-controller-manager');
  await installOnce(
    name,
    () => existsSync(controllers),
    async () => {
      const [gitMajor, gitMinor] = KUBERNETES_VERSION.split('.');
      const stamps = Object.entries({ gitVersion: `v${KUBERNETES_VERSION}`, gitMajor, gitMinor }).map(
        ([field, value]) => `-X k8s.io/component-base/version.${field}=${value}`,
      );
      const partial = `${folder}.partial`;
      rmSync(partial, { recursive: true, force: true });
      await run('go', ['build', '-ldflags', ['-s', '-w', ...stamps].join(' '), '-o', `${partial}/`, 'tool'], {
        cwd: path.join(import.meta.dirname, '../kubernetes'),
        env: { ...process.env, CGO_ENABLED: '0' },
      });
      rmSync(folder, { recursive: true, force: true });
      renameSync(partial, folder);
    },
  );
  return {
    // Go names a program after its module, which for etcd is go.etcd.io/etcd/server.
    etcd: path.join(folder, 'server'),
    apiServer: path.join(folder, 'kube-apiserver'),
    scheduler: path.join(folder, 'kube-scheduler'),
    controllers,
  };
}
