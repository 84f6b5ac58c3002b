import type { NodeEntry, NodeState } from '../node/model.js';
import { findingSection, gapSection, type StoryFacts } from '../story/caveats.js';
import { inOrder } from '../story/folds.js';
import { podLink } from '../story/name-lookup.js';
import { isWorthTelling } from '../story/outcome-counts.js';
import type { Story, StoryLine, StorySection } from '../story/responses.js';
import { by, did, entryLine, when } from '../story/sentences.js';
import {
  capital,
  dated,
  joined,
  lasting,
  line,
  listed,
  nodeLink,
  type Part,
  type Phrase,
  say,
  section,
  shortened,
  stopped,
  timed,
} from '../story/words.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import type { OutageAccount } from './account.js';
import { impairmentOf } from './outages.js';
import * as words from './words.js';

const MAX_LINES = 20;
const MAX_TIMELINE_LINES = 40;
/** Kubernetes sets these after a cordon or a loss of readiness, which are told themselves. */
const ECHOES = /^node\.kubernetes\.io\/(?:unschedulable|not-ready|unreachable)[=:]/;

export interface NodeFacts extends StoryFacts {
  name: string;
  state: NodeState | null;
  /** Whether the caller asked about a part of the record. */
  windowed: boolean;
  /** Whether the caller may see only some of its Pods. */
  partial: boolean;
  /** Oldest first. */
  accounts: readonly OutageAccount[];
  /** How many earlier outages there were. */
  untold: number;
  /** Its own, oldest first. */
  changes: readonly NodeEntry[];
  /** Pods that overstayed on it outside any outage. */
  overstays: OutageAccount['overstays'];
  now: OutageAccount['now'];
}

const isEventful = ({ moves, vetoes, overstays }: OutageAccount): boolean =>
  moves.length + vetoes.length + overstays.length > 0;

/** To follow the node's name. */
function summary(account: OutageAccount, partial: boolean): Phrase {
  const { outage, moves, vetoes, suspects, overstays } = account;
  const kind = words.kindOfOutage(account);
  const { entry } = outage.impairments.find((each) => each.kind === kind) ?? outage.impairments[0]!;
  const start = words.isDated(kind === 'Drain' ? 'Cordoned' : kind, entry) && dated(outage.from);
  const what =
    kind === 'Drain'
      ? say`was drained${words.drainedBy(account)}${start && ` from ${start}`}`
      : kind === 'Down'
        ? say`was down for ${words.downFor(account)} from ${dated(entry.firstState?.since ?? entry.at)}`
        : say`${words.impairedWords(kind, entry)}${start && ` at ${start}`}`;
  const waits = moves.flatMap(({ replacement }) =>
    replacement && isWorthTelling(replacement) ? replacement.minWaitSeconds : [],
  );
  const [veto] = vetoes;
  const held = veto && lasting(secondsBetween(veto.from, veto.to));
  const clauses = [
    veto &&
      say`${words.refuser({ ...veto, rule: null })} refused evictions for ${held}${vetoes.length > 1 && ', as did others'}`,
    suspects[0] && kind === 'Drain' && say`${words.refuser({ ...suspects[0], rule: null })} probably held it up`,
    moves.length > 0
      ? `${plural(moves.length, 'Pod')}${partial ? ' of yours' : ''} ${moves.length > 1 ? 'were' : 'was'} displaced`
      : `no Pod${partial ? ' of yours' : ''} is on record as displaced`,
    waits.length > 0 &&
      `${plural(waits.length, 'replacement')} waited ${waits.length > 1 ? 'up to ' : ''}${lasting(Math.max(...waits))}`,
    overstays.length > 0 && `${plural(overstays.length, 'Pod')} got stuck terminating`,
  ];
  return say`${what}: ${joined(clauses, '; ')}`;
}

function stayWords(account: OutageAccount): Part {
  const pods = words.stayers(account).map(({ pod }) => podLink(pod));
  return pods.length > 0 && say`${listed(pods)}`;
}

function sectionsOf(account: OutageAccount): StorySection[] {
  const { outage, moves, vetoes, suspects, overstays, now } = account;
  const mayBeRefused = impairmentOf(outage, 'Cordoned') && (stayWords(account) || suspects.length > 0);
  const holds = [...vetoes, ...suspects].flatMap((hold) => [
    line(capital('refusals' in hold ? words.vetoWords(hold) : words.suspectWords(account, hold))),
    ...hold.changes.map((change) =>
      line(say`${words.budgetChangeWords(hold, change)} at ${timed(change.at, outage.from)}`),
    ),
  ]);
  return [
    ...section('nodes', 'Began', [...words.beginnings(account), words.expulsionWords(account)]),
    ...section('refusals', 'Refused', [
      ...shortened(holds, MAX_LINES),
      vetoes.length === 0 && mayBeRefused && 'No refused eviction is on record, but only an audit log shows those',
    ]),
    ...section(
      'placement',
      'Displaced',
      shortened(
        words.moveWords(moves).map((each) => line(each)),
        MAX_LINES,
      ),
    ),
    ...section('members', 'Stayed', [stayWords(account)]),
    ...section('wait', 'Stuck', [overstays.length > 0 && words.overstayWords(overstays, now)]),
    ...section('ending', 'Ended', words.endWords(account)),
  ];
}

const isEcho = ({ kind, added = [], removed = [] }: NodeEntry): boolean =>
  kind === 'TaintsChanged' && [...added, ...removed].every((taint) => ECHOES.test(taint));

function timelineOf({ changes, nameLookup }: NodeFacts, account: OutageAccount | undefined): StoryLine[] {
  const { moves = [], fates } = account ?? {};
  const lines = [
    ...changes.filter((entry) => !isEcho(entry)).map((entry) => entryLine(entry, nameLookup)),
    ...(fates?.refusals ?? []).map(({ pod, entry }) =>
      line(say`${podLink(pod)} ${did({ ...entry, message: undefined }, nameLookup)}`, when(entry)),
    ),
    ...moves.map(({ pod, entry }) =>
      line(say`${podLink(pod)} was ${entry.kind === 'Evicted' ? 'evicted' : 'deleted'}${by(entry.actor)}`, when(entry)),
    ),
  ];
  return shortened(inOrder(lines), MAX_TIMELINE_LINES);
}

function quietHeadline({ name, state, windowed }: NodeFacts): Phrase {
  if (!state) return say`Only its Pods tell of node ${nodeLink(name)}`;
  return say`No drain or outage of node ${nodeLink(name)} is on record${windowed && ' in this time'}`;
}

/** It tells in full the latest outage that touched a Pod, else the latest. */
export function nodeStory(facts: NodeFacts): Story {
  const { name, accounts, untold, partial, coverage, overstays, now } = facts;
  const main = accounts.findLast(isEventful) ?? accounts.at(-1);
  return {
    headline: stopped(main ? say`Node ${name} ${summary(main, partial)}` : quietHeadline(facts)).text,
    sections: [
      ...(main ? sectionsOf(main) : []),
      ...section('summary', 'Also', [
        ...accounts.filter((each) => each !== main).map((each) => say`It ${summary(each, partial)}`),
        untold > 0 &&
          `It was out of service ${plural(untold, 'more time')} before. Ask for an earlier time to see those`,
        overstays.length > 0 && words.overstayWords(overstays, now),
      ]),
      ...findingSection(facts.findings),
      ...gapSection(coverage),
      ...section('timeline', 'Timeline', timelineOf(facts, main)),
    ],
  };
}
