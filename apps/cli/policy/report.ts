import type { CheckResult, PolicyResult, RuleResult } from '../../../libs/domain/policy/model.js';
import { during } from '../../../libs/domain/policy/trial.js';
import type { StorySection } from '../../../libs/domain/story/responses.js';
import { line } from '../../../libs/domain/story/words.js';
import { plural } from '../../../libs/domain/text.js';
import { inZone, storyText } from '../ask/text.js';

const MAX_SHOWN = 10;

function sectionOf({ verdict, requires, violations, unknowns, truncated }: RuleResult): StorySection {
  const told = (items: readonly { message: string }[], noun: string, lead = ''): string[] => {
    const rest = `${truncated ? 'At least ' : ''}${plural(items.length - MAX_SHOWN, `more ${noun}`)}; see -o json`;
    const shown = items.slice(0, MAX_SHOWN).map(({ message }) => lead + message);
    return items.length > MAX_SHOWN ? [...shown, rest] : shown;
  };
  const details = [
    ...told(violations, 'violation'),
    ...told(unknowns, 'unknown', verdict === 'fail' ? 'Unknown: ' : ''),
  ];
  const lines = [line(requires), ...details.map((text) => line(text, { detail: true }))];
  return { topic: 'findings', title: verdict.padEnd('unknown'.length), lines };
}

export function headlineOf({ name, verdict, namespaces, labelSelector, pods }: PolicyResult): string {
  const scope = `${plural(pods, 'Pod')} in ${namespaces.join(', ')}${labelSelector ? ` with ${labelSelector}` : ''}`;
  return `Policy ${name}: ${verdict} (${scope})`;
}

export function conclusionOf({ verdict, period }: Pick<CheckResult, 'verdict' | 'period'>): string {
  const when = period.until === null ? '' : `, checked ${during({ from: period.since, to: period.until })}`;
  return inZone(`Verdict: ${verdict}${when}.`);
}

export function reportOf(result: CheckResult): string {
  const { policies, rules } = result;
  const parts = policies.map((policy) => {
    const sections = rules.filter((rule) => rule.policy === policy.name).map(sectionOf);
    return storyText({ ...result, story: { headline: headlineOf(policy), sections } });
  });
  return [...parts, conclusionOf(result)].join('\n\n');
}
