import type { Command } from 'commander';
import { DEFAULT_WAIT_THRESHOLD } from '../../../libs/domain/stats/responses.js';
import type { ListName } from '../../../libs/text/columns.js';
import type { ListFlags } from '../ask/list.js';
import type { QueueFlags } from '../ask/queues.js';
import type { GroupFlags, NominationFlags, UsageFlags, WaitFlags } from '../ask/stats.js';
import type { StoryFlags } from '../ask/why.js';
import { withSchedulersOfFiles } from '../limit-flags.js';
import { labelKey, objectName, time } from '../values.js';
import { withFilters } from './filters.js';
import { queryCommand, withNamespace } from './flags.js';

export function storyCommand(program: Command, name: string, description: string): Command {
  return withSchedulersOfFiles(queryCommand(program, name, description)).option(
    '-f, --filename <file...>',
    'answer from saved files, with no store; - is standard input',
  );
}

const TARGETS = `
A target is one of:
  NAMESPACE/NAME, or NAME      a Pod, else a group, else a workload; NAME alone is looked for in every namespace
  pod/NAME, group/NAME         with or without -n, like the next
  deploy/NAME, job/NAME        also sts/, ds/, rs/ and kubectl's long forms
  node/NAME                    its drains and deaths; NAME alone will do if nothing else has it
  NAMESPACE/KIND/NAME          leaves no doubt
  a Pod's uid, a group's id`;

export function storyCommands(program: Command): void {
  withNamespace(storyCommand(program, 'why', "tell a Pod's, a group's, a workload's or a node's story"))
    .argument('[target]', 'such as shop/web-0, deploy/web or a uid')
    .option('--since <time>', 'of a workload or a node, tell only from this time on', time)
    .option('--until <time>', 'of a workload or a node, tell only before this time', time)
    .option('--at <time>', 'of a Pod, explain this instant, and not its main wait', time)
    .option('--nodes', 'of a Pod, add a table of all nodes with their obstacles, closest first')
    .addHelpText('after', TARGETS)
    .action(async (target: string | undefined, flags: StoryFlags) =>
      (await import('../ask/why.js')).runWhy(target, flags),
    );

  storyCommand(program, 'fit', 'say whether a Pod or a workload that does not exist would get nodes')
    .argument('[manifest]', 'a YAML or JSON file; - is standard input')
    .option('-n, --namespace <name>', 'for the objects that name none (default: default)', objectName)
    .option('--at <time>', "ask about this instant (default: the cluster's now)", time)
    .option('--nodes', 'add a table of all nodes with their obstacles, closest first')
    .addHelpText('after', '\nExit codes: 0 all of it fits, 1 it does not, 3 not enough evidence.')
    .action(async (manifest: string | undefined, flags: StoryFlags) =>
      (await import('../ask/fit.js')).runFit(manifest, flags),
    );

  const queues = storyCommand(program, 'queues', "list the queues of Kueue, Volcano and KAI, or tell one's history");
  withFilters(queues, 'queues', { at: { help: "list them as they were at this instant (default: the cluster's now)" } })
    .argument('[name]', 'a queue; for Kueue, a ClusterQueue')
    .option('--since <time>', 'of one queue, tell only from this time on', time)
    .option('--until <time>', 'of one queue, tell only before this time', time)
    .action(async (name: string | undefined, flags: QueueFlags) =>
      (await import('../ask/queues.js')).runQueues(name, flags),
    );

  withFilters(storyCommand(program, 'report', 'write a postmortem of a stretch of time, in Markdown'), 'report').action(
    async (flags: StoryFlags) => (await import('../ask/why.js')).runReport(flags),
  );
}

const LISTS: Record<ListName, string> = {
  pods: 'list Pods, newest first, with how their wait ended',
  groups: 'list gangs and other groups, newest first',
  findings: 'list broken scheduling rules, newest first',
  entries: 'list timeline entries across Pods, or changes across nodes, oldest first',
  placements: 'list which Pod ran where, from when to when',
  nodes: 'list the nodes at an instant, and how full they were',
};

export function listCommands(program: Command): void {
  for (const name of Object.keys(LISTS) as ListName[]) {
    withFilters(queryCommand(program, name, LISTS[name], ['wide', 'json', 'ndjson', 'csv']), name, {
      minWait: { help: 'only Pods that waited at least this long' },
      waited: { help: 'only Pods that waited within the window, and were not placed at once' },
      sharedWith: { flags: '--shared-with <uid>' },
    })
      .option('-w, --watch', 'then print rows as they appear or change, until interrupted')
      .action(async (flags: ListFlags) => (await import('../ask/list.js')).runList(name, flags));
  }
}

const stats = () => import('../ask/stats.js');

export function statsCommands(program: Command): void {
  const parent = program.command('stats').description('figures on waits, nominations, groups and usage');
  withFilters(queryCommand(parent, 'waits', 'how long Pods waited, and for what'), 'waitStats', {
    threshold: { help: `count the share bound within this (default: ${DEFAULT_WAIT_THRESHOLD}s)` },
  }).action(async (flags: WaitFlags) => (await stats()).runWaits(flags));
  withFilters(queryCommand(parent, 'nominations', 'what came of nominations'), 'nominationStats').action(
    async (flags: NominationFlags) => (await stats()).runNominations(flags),
  );
  withFilters(queryCommand(parent, 'groups', 'how long groups waited, and why they failed'), 'groupStats').action(
    async (flags: GroupFlags) => (await stats()).runGroups(flags),
  );
  const usage = 'the core-, memory- and GPU-hours that Pods requested';
  withFilters(queryCommand(parent, 'usage', usage, ['json', 'ndjson', 'csv']), 'usageStats', {
    label: { flags: '--label <key>', help: 'break the figures down by this label of the Pods', parse: labelKey },
  }).action(async (flags: UsageFlags) => (await stats()).runUsage(flags));
}
