import type { ReactNode } from 'react';
import type { Incident } from '../../../libs/client/api.js';
import { Track } from '../charts/bars.js';
import { formatCount, NONE } from '../logic/format.js';
import { isHole } from '../logic/gaps.js';
import { secondsOf } from '../logic/geometry.js';
import { lookOfIncident } from '../logic/palette.js';
import { formatDuration, type Range, toMs } from '../logic/time.js';
import { useAnswer } from '../state/queries.js';
import { type Scope, useNowMs, useUrl } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { Badge, Card, Empty, Facts } from '../ui/layout.js';
import { Go, NodeLink, PodLink, WorkloadLink } from '../ui/links.js';
import { Loaded } from '../ui/loaded.js';
import { Lines } from '../ui/story.js';
import { Time } from '../ui/time.js';

const FIRST = 6;
const MOST = 30;

function linksOf(links: ReactNode[]): ReactNode {
  return links.length > 0 && <div className="row links">{links}</div>;
}

function Told({ incident }: { incident: Incident }): ReactNode {
  const { impact, cause, trigger, resolution, timeline, workloads, pods, podCount, groups, nodes } = incident;
  const unlisted = podCount - pods.length;
  const facts = {
    Impact: impact,
    Cause: cause,
    Trigger: trigger,
    Resolution: resolution,
    Timeline: timeline.length > 0 && <Lines lines={timeline} />,
    Workloads: linksOf(workloads.map((workload, index) => <WorkloadLink key={index} {...workload} />)),
    Groups: linksOf(
      groups.map(({ id, namespace, name }) => (
        <Go key={id} to={['groups', id]}>
          {namespace}/{name}
        </Go>
      )),
    ),
    Pods: linksOf([
      ...pods.map((pod) => <PodLink key={pod.uid} {...pod} />),
      ...(unlisted > 0 ? [<span key="more">and {formatCount(unlisted)} more</span>] : []),
    ]),
    Nodes: linksOf(nodes.map((name) => <NodeLink key={name} name={name} />)),
  };
  return <Facts facts={facts} />;
}

function IncidentRow({ incident, view }: { incident: Incident; view: Range }): ReactNode {
  const { severity, title, from, to } = incident;
  const nowMs = useNowMs();
  const stretch = { ...lookOfIncident(incident), fromMs: toMs(from), toMs: toMs(to ?? nowMs) };
  return (
    <details>
      <summary>
        <strong>{title}</strong>
        <Badge word={severity} />
        <span className="muted">
          <Time at={from} />
        </span>
        <Track stretches={[stretch]} view={view} />
        <span className="number">
          {to === from ? NONE : formatDuration(secondsOf(stretch))}
          {to === null && ', not over'}
        </span>
      </summary>
      <Told incident={incident} />
    </details>
  );
}

export function Incidents({ scope, view }: { scope: Scope; view: Range }): ReactNode {
  const [{ incidents: wanted }, change] = useUrl();
  const isLong = wanted === 'all';
  const incidents = useAnswer('incidents', { ...scope, limit: isLong ? MOST : FIRST });
  return (
    <Card title="Incidents" aside="Worst first. Triggers and resolutions are inferred.">
      <Loaded from={incidents}>
        {({ items, more, coverage }) => (
          <>
            {items.length === 0 ? (
              <Empty title="No incident is on record in this range" />
            ) : (
              <ol className="incidents">
                {items.map((incident) => (
                  <li key={incident.id}>
                    <IncidentRow incident={incident} view={view} />
                  </li>
                ))}
              </ol>
            )}
            {coverage.gaps.some(isHole) && <CoverageNote coverage={coverage} />}
            {more && isLong && <p className="footnote">These are the worst. Narrow the range to see the others.</p>}
            {more && !isLong && (
              <button className="more" onClick={() => change({ incidents: 'all' })}>
                Show more
              </button>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
