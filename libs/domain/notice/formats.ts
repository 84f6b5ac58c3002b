// What each type of target is sent. `page` is the address of podtrail's page, if it is known.
import { type Finding, FINDING_RULES } from '../finding.js';
import { printable } from '../text.js';
import { addSeconds, earlier, type Instant } from '../time.js';
import { ALERT_LIFE_SECONDS } from './firing.js';
import type { Notice } from './model.js';

/** Slack refuses a longer block. */
const MAX_SLACK_CHARACTERS = 3000;

/** Alertmanager ignores a resolution that lies ahead of its own clock, which may be behind podtrail's. */
const SKEW_SECONDS = 10;

const titleOf = ({ kind }: Finding): string => FINDING_RULES.find((rule) => rule.kind === kind)?.title ?? kind;

function storyOf({ change, finding }: Notice): string {
  const line = printable(finding.message.replace(/\s+/g, ' '));
  return change === 'new' ? line : `Withdrawn, as the record no longer supports this alert: ${line}`;
}

export function linkOf({ cluster, namespace, podUid, groupId, node, kind }: Finding, page?: string): string | null {
  if (page === undefined) return null;
  const view = podUid ? ['pods', podUid] : groupId ? ['groups', groupId] : node ? ['nodes', node] : undefined;
  const query = new URLSearchParams({ cluster, ...(!view && { ...(namespace && { namespace }), kind }) });
  return `${page}/${(view ?? ['findings']).map(encodeURIComponent).join('/')}?${query.toString()}`;
}

/** CloudEvents 1.0, in the structured JSON form. */
export function cloudEventOf(notice: Notice, page?: string): object {
  const { id, change, noticedAt, finding } = notice;
  return {
    specversion: '1.0',
    id,
    source: `/podtrail/clusters/${encodeURIComponent(finding.cluster)}`,
    type: `podtrail.finding.${change}`,
    subject: finding.id,
    time: noticedAt,
    datacontenttype: 'application/json',
    data: { change, story: storyOf(notice), link: linkOf(finding, page), finding },
  };
}

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function slackText(text: string): string {
  const whole = escaped(text);
  if (whole.length <= MAX_SLACK_CHARACTERS) return whole;
  const cut = whole.slice(0, MAX_SLACK_CHARACTERS - 1).replace(/&\w*$/, '');
  return `${cut.toWellFormed()}…`;
}

/** Cluster text goes only where Slack reads no markup, mention or link. */
export function slackMessageOf(notice: Notice, page?: string): object {
  const { finding } = notice;
  const plain = (text: string): object => ({ type: 'plain_text', text: slackText(text), emoji: false });
  const state = notice.change === 'new' ? finding.severity : 'withdrawn';
  const place = printable([finding.cluster, finding.namespace].filter(Boolean).join(' / '));
  const link = linkOf(finding, page);
  const open = link ? [{ type: 'mrkdwn', text: `<${escaped(link)}|Open in podtrail>`, verbatim: true }] : [];
  return {
    // Beside blocks, this is only for the device's notification.
    text: slackText(storyOf(notice)),
    mrkdwn: false,
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: plain(`${titleOf(finding)} (${state})`) },
      { type: 'section', text: plain(storyOf(notice)) },
      { type: 'context', elements: [plain(place), ...open] },
    ],
  };
}

/** A `postableAlert` of Alertmanager's API, version 2. Its labels are its identity, so they never change. */
export function alertOf(notice: Notice, firing: boolean, now: Instant, page?: string): object {
  const { id, kind, severity, cluster, namespace, node, at } = notice.finding;
  const link = linkOf(notice.finding, page);
  const place = { cluster, ...(namespace && { namespace }), ...(node && { node }) };
  const endsAt = addSeconds(now, firing ? ALERT_LIFE_SECONDS : -SKEW_SECONDS);
  return {
    labels: { alertname: kind, severity, source: 'podtrail', finding: id, ...place },
    annotations: { summary: titleOf(notice.finding), description: storyOf(notice) },
    // The cluster's clock may be ahead, and an alert that ends before it starts is refused.
    startsAt: earlier(at, earlier(now, endsAt)),
    endsAt,
    ...(link && { generatorURL: link }),
  };
}
