import type { Coverage } from '../coverage/model.js';
import type { Finding } from '../finding.js';
import type { GroupCounts } from '../stats/responses.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import { findingSection, gapSection } from './caveats.js';
import { blockerLines, holdPhrases, type OutcomeCounts, outcomes, slowestLines } from './outcome-counts.js';
import type { Incident, Story, StorySection } from './responses.js';
import { joined, lasting, listed, type Part, say, section, stopped, timed } from './words.js';

export interface ReportFacts {
  /** Worst first. */
  incidents: readonly Incident[];
  /** How many lesser ones there were. */
  untold: number;
  /** The lists that met their limits. */
  cut: readonly string[];
  /** The warnings of all incidents, told or not. */
  findings: readonly Finding[];
  outcomeCounts: OutcomeCounts;
  groupCounts: GroupCounts;
  coverage: Coverage;
}

/** "warning; 10:44:12 to 10:45:39 (1m27s)". Times on `day` go without their date. */
export function incidentSpan({ severity, from, to }: Incident, day: string): string {
  const start = timed(from, day);
  if (to === null) return `${severity}; since ${start}, and not over`;
  const seconds = secondsBetween(from, to);
  return `${severity}; ${seconds < 1 ? `at ${start}` : `${start} to ${timed(to, from)} (${lasting(seconds)})`}`;
}

/** Those that it has, each with its label. */
export function incidentParts({ impact, cause, trigger, resolution }: Incident): [label: string, text: string][] {
  return Object.entries({ Impact: impact, Cause: cause, Trigger: trigger, Resolution: resolution }).flatMap(
    ([label, text]): [string, string][] => (text === null ? [] : [[label, text]]),
  );
}

function incidentSection(incident: Incident): StorySection[] {
  return section('incident', incident.title, [
    `When: ${incidentSpan(incident, '')}`,
    ...incidentParts(incident).map(([label, text]) => `${label}: ${text}`),
    ...incident.timeline.map((line) => ({ ...line, detail: true })),
  ]);
}

function groupWords({ total, withoutPods, waiting }: GroupCounts): Part {
  const share =
    withoutPods === total ? ' before having Pods' : withoutPods > 0 && `, ${withoutPods} of them before having Pods`;
  return (
    total > 0 &&
    say`${plural(total, 'group')} waited${share}${waiting > 0 && `; ${waiting} still waited at the end of the record`}`
  );
}

function headline({ incidents, untold, cut, outcomeCounts, groupCounts }: ReportFacts): string {
  const [total, open] = [incidents.length + untold, incidents.filter(({ to }) => to === null).length];
  const { total: pods } = outcomeCounts.counts;
  const [commonest] = holdPhrases(outcomeCounts);
  const clauses = [
    total === 0
      ? 'No incident is on record'
      : say`${cut.length > 0 && 'At least '}${plural(total, 'incident')}${open > 0 && `, ${untold > 0 ? 'at least ' : ''}${open} not over`}`,
    pods === 0
      ? 'No Pod on record was created or waiting'
      : say`${plural(pods, 'Pod')} needed a node: ${outcomes(outcomeCounts)}`,
    commonest,
    groupWords(groupCounts),
  ];
  return stopped(joined(clauses, '. ')).text;
}

export function reportStory(facts: ReportFacts): Story {
  const { incidents, untold, cut, findings, outcomeCounts } = facts;
  const isQuoted = ({ message }: Finding): boolean => incidents.some(({ cause }) => cause?.includes(message));
  return {
    headline: headline(facts),
    sections: [
      ...incidents.flatMap(incidentSection),
      ...section('omitted', 'Left out', [
        untold > 0 && `${plural(untold, 'lesser incident')}`,
        cut.length > 0 && say`There were more ${listed(cut)} than a report reads, so its figures may be too low`,
        untold + cut.length > 0 && 'Ask for a shorter time or for one namespace',
      ]),
      ...findingSection(findings.filter((finding) => !isQuoted(finding))),
      ...section('summary', 'All waits by cause', blockerLines(outcomeCounts)),
      ...section('wait', 'Longest waits', slowestLines(outcomeCounts)),
      ...gapSection(facts.coverage),
    ],
  };
}
