import { nodeStory } from '../../domain/outage/story.js';
import type { NodeTimeline, Window } from '../../domain/responses.js';
import { MAX_FINDINGS_SHOWN } from '../../domain/story/caveats.js';
import type { NodeStory, Story } from '../../domain/story/responses.js';
import { sentencesOf } from '../../domain/story/sentences.js';
import { checkedWindow } from '../../domain/window.js';
import { outagesOn } from '../../projections/outages/read.js';
import { grantedNamespaces } from '../access.js';
import { type Scope, scopeOf } from '../coverage.js';
import { shownFindings } from '../findings.js';
import { findNode, latestChanges, nodeTimelineParameters, nodeTimelineQuery } from '../node-timeline.js';
import { accountsOf } from '../outages/accounts.js';
import { overstaysIn } from '../outages/overstays.js';
import { defineQuery, type QueryContext } from '../query.js';
import { nameLookupOf } from './name-lookup.js';

const MAX_OUTAGES = 10;
const MAX_CHANGES = 200;

async function storyOf(
  context: QueryContext,
  scope: Scope,
  name: string,
  window: Window,
  timeline: NodeTimeline,
): Promise<Story> {
  const { sql, access } = context;
  const { cluster } = await findNode(sql, access, scope, name);
  const partial = grantedNamespaces(access, cluster) !== 'all';
  const [outages, overstays, changes, findings] = await Promise.all([
    outagesOn(sql, cluster, [name], window),
    overstaysIn(context, scope, { cluster, node: name, ...window }),
    latestChanges(context, cluster, name, window, MAX_CHANGES),
    shownFindings(sql, access, scope, { cluster })
      .equals('f.node', name)
      .within('f.at', window)
      .orderBy('f.at DESC, f.id')
      .limit(MAX_FINDINGS_SHOWN + 1)
      .rows(),
  ]);
  const accounts = await accountsOf(context, scope, outages.slice(-MAX_OUTAGES), { overstays });
  const told = new Set(accounts.flatMap((account) => account.overstays));
  return nodeStory({
    name,
    state: timeline.node,
    windowed: (window.since ?? window.until) !== undefined,
    partial,
    accounts,
    untold: outages.length - accounts.length,
    changes,
    overstays: overstays.filter((overstay) => !told.has(overstay)),
    now: scope.nowOf(cluster) ?? '',
    nameLookup: new Map(),
    findings,
    coverage: timeline.coverage,
  });
}

export const nodeStoryQuery = defineQuery({
  name: 'nodeStory',
  path: '/nodes/{name}/story',
  summary: "A node's drains and deaths as a story, and its timeline with a sentence for each entry",
  parameters: nodeTimelineParameters,
  async handler(context, query): Promise<NodeStory> {
    const { sql, access } = context;
    const timeline = await nodeTimelineQuery.handler(context, query);
    const scope = await scopeOf(sql, access, query);
    const nameLookup = await nameLookupOf(sql, access, scope.names, timeline.entries);
    const story = await storyOf(context, scope, query.name, checkedWindow(query), timeline);
    return { ...timeline, story, sentences: sentencesOf(timeline.entries, nameLookup) };
  },
});
