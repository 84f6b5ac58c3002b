import type { Command } from 'commander';
import { GROUP_DIMENSIONS } from '../../../libs/domain/group/answers.js';
import { GROUP_SYSTEMS } from '../../../libs/domain/group/observation.js';
import { DEFAULT_WAIT_THRESHOLD, NOMINATION_DIMENSIONS, WAIT_DIMENSIONS } from '../../../libs/domain/stats/answers.js';
import type { GroupFlags, NominationFlags, WaitFlags } from '../ask/stats.js';
import { duration, time } from '../values.js';
import { choice, withNamespace, withOutput, withPoolLabel, withSourceFlags, withWindow } from './flags.js';

const stats = () => import('../ask/stats.js');

function figures(parent: Command, name: string, description: string, dimensions: readonly string[]): Command {
  return withWindow(withNamespace(withOutput(withSourceFlags(parent.command(name).description(description)))))
    .addOption(choice('--group-by <field>', 'break the figures down', dimensions))
    .option('--compare-since <time>', 'the start of a second window to compare with', time)
    .option('--compare-until <time>', 'the end of that window', time);
}

export function statsCommands(program: Command): void {
  const parent = program.command('stats').description('figures on waits, nominations and groups');
  withPoolLabel(figures(parent, 'waits', 'how long Pods waited, and for what', WAIT_DIMENSIONS))
    .option('--owner <name>', 'only the Pods of this owner or workload')
    .option('--scheduler <name>', "only this scheduler's Pods")
    .option(
      '--threshold <duration>',
      `count the share bound within this (default: ${DEFAULT_WAIT_THRESHOLD}s)`,
      duration,
    )
    .action(async (flags: WaitFlags) => (await stats()).runWaits(flags));
  figures(parent, 'nominations', 'what came of nominations', NOMINATION_DIMENSIONS)
    .option('--scheduler <name>', "only this scheduler's Pods")
    .addOption(choice('--source <source>', 'only nominations from this', ['preemption', 'external', 'unknown']))
    .option('--algorithm <version>', 'only nominations by this algorithm')
    .option('--compare-algorithm <version>', 'another algorithm to compare it with')
    .action(async (flags: NominationFlags) => (await stats()).runNominations(flags));
  figures(parent, 'groups', 'how long groups waited, and why they failed', GROUP_DIMENSIONS)
    .option('--tenant <name>', 'only this queue or namespace')
    .addOption(choice('--system <name>', 'only this group system', GROUP_SYSTEMS))
    .action(async (flags: GroupFlags) => (await stats()).runGroups(flags));
}
