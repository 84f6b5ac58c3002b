import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { eventually } from '../../support/wait.js';
import { conditionOf, type Kube, type KubeObject } from '../kube.js';
import { installEnvironment, run } from './install.js';

/** These programs have little work to do, so they are compiled for a quick build: without optimisation or debug data. */
const QUICK_BUILD = ['-gcflags', 'all=-N -l -dwarf=false', '-ldflags', '-s -w'];

export interface GoTools {
  /** The folder of the programs, each named after its package. */
  programs: string;
  /** The folder of the upstream module in Go's cache, which holds its manifests. */
  source: string;
}

/** Builds the tools of the Go module `test/stack/NAME`, once for each version of `upstream` that it pins. */
export async function installGoTools(name: string, upstream: string): Promise<GoTools> {
  const options = { cwd: path.join(import.meta.dirname, '..', name), env: { ...process.env, CGO_ENABLED: '0' } };
  const { stdout } = await promisify(execFile)('go', ['mod', 'download', '-json', upstream], options);
  const { Dir: source, Version: version } = JSON.parse(stdout) as { Dir: string; Version: string };
  const programs = await installEnvironment(`${name}-${version}`, (folder) =>
    run('go', ['build', ...QUICK_BUILD, '-o', `${folder}/`, 'tool'], options),
  );
  return { programs, source };
}

export const manifestsIn = (file: string): KubeObject[] =>
  parseAllDocuments(readFileSync(file, 'utf8')).flatMap((document) => document.toJS() ?? []);

/** Creates CustomResourceDefinitions, and waits until they are served. */
export async function defineResources(kube: Kube, definitions: KubeObject[]): Promise<void> {
  for (const definition of definitions) await kube.create(definition);
  for (const { metadata } of definitions) {
    const url = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`;
    await eventually(async () => conditionOf(await kube.get(url), 'Established')?.status === 'True', {
      what: `${metadata.name} to be served`,
    });
  }
}
