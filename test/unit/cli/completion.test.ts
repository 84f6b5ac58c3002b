import type { Command } from 'commander';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, it } from 'vitest';
import { completions } from '../../../apps/cli/completion/complete.js';
import { createProgram } from '../../../apps/cli/program.js';
import { CLI, isolatedEnv } from '../../support/cli.js';
import { slowIt } from '../../support/slow.js';

const program = createProgram();
const wordsIn = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t')[0]);
const offered = (typed: string) => wordsIn(completions(program, typed.split(' ')));

it.each([
  ['wh', ['why', ':4']],
  ['help wh', ['why', ':4']],
  ['--timezone UTC stats n', ['nominations', ':4']],
  ['pods -o j', ['json', ':4']],
  ['pods --output=n', ['ndjson', ':4']],
  ['pods --outcome Bound,P', ['Bound,Pending', ':4']],
  ['pods --since y', ['yesterday', ':4']],
  ['pods --timezone Europe/Berl', ['Europe/Berlin', ':4']],
  ['pods --data ', [':16']],
  ['pods --name why ', [':4']],
  ['why -f a.json ', [':0']],
  ['why -f a.json --nod', ['--nodes', ':4']],
  ['import a b ', [':0']],
  ['completion z', ['zsh', ':4']],
  ['nothing --like=', [':4']],
])('completes %j', (typed, words) => expect(offered(typed)).toEqual(words));

it('offers every command and every flag that the help shows', () => {
  const check = (command: Command, typed: string): void => {
    const flags = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    expect(offered(`${typed}-`)).toEqual(expect.arrayContaining([...flags, '--help', '--timezone']));
    for (const inner of command.commands) {
      expect(offered(typed)).toContain(inner.name());
      check(inner, `${typed}${inner.name()} `);
    }
  };
  check(program, '');
});

slowIt('works in bash, and under the name that kubectl looks for', () => {
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { env: isolatedEnv(), encoding: 'utf8' });
  const script = `source <("$0" completion bash); COMP_LINE="$0 stats waits --output=j --later"; COMP_POINT=$((\${#COMP_LINE} - 8))
    _podtrail; echo "\${COMPREPLY[@]}"`;
  expect(run('bash', '-c', script, CLI)).toBe('json\n');
  expect(wordsIn(run(path.join(CLI, '../kubectl_complete-podtrail.js'), 'stats', 'u'))).toEqual(['usage', ':4']);
});
