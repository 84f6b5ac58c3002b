import { incidentParts, incidentSpan } from './report.js';
import type { Incident, Report, StoryLine } from './responses.js';
import { capital, dated, say, timed } from './words.js';

/** No markup, HTML, mention or automatic link survives this. */
export function plainInMarkdown(text: string): string {
  return text
    .replace(/[\\`*_[\]<>|~&#$@]|:(?=\/\/)|(?<=www)\./gi, '\\$&')
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
    .trimStart();
}

function item({ text, at, estimated, detail }: StoryLine, day: string): string {
  const time = at && `**${estimated ? '≈' : ''}${timed(at, day).replace(' UTC', '')}** `;
  return `${detail ? '  ' : ''}- ${time ?? ''}${plainInMarkdown(text)}`;
}

function incidentBlocks(incident: Incident, place: number, day: string): string[] {
  return [
    `## ${place}. ${plainInMarkdown(incident.title)}`,
    `${plainInMarkdown(capital(say`${incidentSpan(incident, day)}`).text)}.`,
    ...incidentParts(incident).map(([label, text]) => `**${label}.** ${plainInMarkdown(text)}`),
    incident.timeline.map((each) => item(each, day)).join('\n'),
  ];
}

export function reportMarkdown(
  { since, until, incidents, story }: Pick<Report, 'since' | 'until' | 'incidents' | 'story'>,
  { cluster, namespace }: { cluster?: string; namespace?: string },
): string {
  const scope = say`${namespace && ` for namespace ${namespace}`}${cluster && ` in cluster ${cluster}`}`.text;
  const estimates = story.sections.some(({ lines }) => lines.some(({ estimated }) => estimated));
  // Times go without their date only if the whole report is about one day.
  const day = since && since.slice(0, 10) === until?.slice(0, 10) ? since : '';
  const several = new Set(incidents.map((incident) => incident.cluster)).size > 1;
  const titled = incidents.map((each) =>
    several ? { ...each, title: `${each.title} (cluster ${each.cluster})` } : each,
  );
  const blocks = [
    `# ${plainInMarkdown(`Scheduling report${scope}`)}`,
    since && until && `From ${dated(since)} to ${dated(until)}.${estimates ? ' A time marked ≈ is estimated.' : ''}`,
    plainInMarkdown(story.headline),
    incidents.length > 0 &&
      'The worst comes first. What set each off and what ended it are inferred from the changes around it.',
    incidents.length > 1 && titled.map(({ title }, index) => `${index + 1}. ${plainInMarkdown(title)}`).join('\n'),
    ...titled.flatMap((incident, index) => incidentBlocks(incident, index + 1, day)),
    ...story.sections
      .filter(({ topic }) => topic !== 'incident')
      .flatMap(({ title, lines }) => [`## ${title}`, lines.map((each) => item(each, day)).join('\n')]),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
