import type { ReactNode } from 'react';
import type { GangPlacement, Group, GroupExplanation } from '../../../libs/client/api.js';
import { Meter } from '../charts/bars.js';
import { QuotaBar } from '../charts/quota.js';
import { RoomKey } from '../charts/room.js';
import { capital, formatCount } from '../logic/format.js';
import { GROUP_CAUSES, GROUP_STATES } from '../logic/palette.js';
import { lastingCauses, quotaRoomOf, undrawnSections } from '../logic/shortfall.js';
import { formatDuration, toMs } from '../logic/time.js';
import { useAnswer } from '../state/queries.js';
import { useUrl } from '../state/scope.js';
import { Card, Keyed } from '../ui/layout.js';
import { Loaded } from '../ui/loaded.js';
import { Told } from '../ui/story.js';
import { Time } from '../ui/time.js';
import { Replayed } from './pod-cause.js';

function Placement({ placement: { fitting, minCount } }: { placement: GangPlacement }): ReactNode {
  if (fitting === null || minCount === null) return null;
  return (
    <p className="usage">
      <Meter share={fitting / minCount} colour={GROUP_STATES.Running.colour} />
      <strong>
        The nodes could take {formatCount(fitting)} of {formatCount(minCount)} members
      </strong>
    </p>
  );
}

/** If the cause changed during the wait, the way to each. */
function EachCause({ explanation }: { explanation: GroupExplanation }): ReactNode {
  const [, change] = useUrl();
  const spans = lastingCauses(explanation.causes);
  if (spans.length < 2) return null;
  const atMs = toMs(explanation.at);
  return (
    <div className="row each-cause" role="group" aria-label="Its causes, in order">
      {spans.map(({ kind, from, to, seconds, middle }) => (
        <button
          key={from}
          aria-pressed={toMs(from) <= atMs && atMs < toMs(to ?? Infinity)}
          onClick={() => change({ at: middle, wait: '' })}
        >
          <Keyed look={GROUP_CAUSES[kind]} /> {formatDuration(seconds)}
        </button>
      ))}
    </div>
  );
}

interface CauseProps {
  group: Group;
  explanation: GroupExplanation;
  headline: string;
}

function Cause({ group, explanation, headline }: CauseProps): ReactNode {
  const { at, generation, cause, shortfalls, placement } = explanation;
  const [params, change] = useUrl();
  const sections = undrawnSections(explanation);
  const hasMore = sections.length + shortfalls.length > 0 || !!placement;
  const aside = (
    <>
      <span>
        {group.generation > 1 ? `Generation ${generation}, as` : 'As'} of <Time at={at} />
      </span>
      {(params.at ?? (generation !== group.generation || undefined)) && (
        <button onClick={() => change({ at: '', wait: '' })}>Reset</button>
      )}
    </>
  );
  return (
    <Card title="Why it waited" badge={cause && <Keyed look={GROUP_CAUSES[cause.kind]} />} aside={aside}>
      <EachCause explanation={explanation} />
      {!cause && <p>It was not waiting then.</p>}
      {cause && !(hasMore && headline.includes(cause.message)) && <p>{capital(cause.message)}.</p>}
      {explanation.routine && <p className="muted">That is routine: controllers take a few seconds over each step.</p>}
      {shortfalls.length > 0 && (
        <div className="quotas">
          {shortfalls.map((shortfall, index) => (
            <QuotaBar key={index} shortfall={shortfall} system={group.system} />
          ))}
        </div>
      )}
      {shortfalls.some((shortfall) => quotaRoomOf(shortfall).shape) && <RoomKey of="group" />}
      {placement && <Placement placement={placement} />}
      <Told sections={sections} />
      {placement && <Replayed explanation={placement.next} />}
    </Card>
  );
}

function AskedCause({
  at,
  generation,
  ...rest
}: Omit<CauseProps, 'explanation'> & { at?: string; generation?: string }): ReactNode {
  const asked = useAnswer('groupExplanation', { id: rest.group.id, at, generation: at ? undefined : generation });
  return <Loaded from={asked}>{(explanation) => <Cause {...rest} explanation={explanation} />}</Loaded>;
}

/** The story brings the cause of the current generation. That of another time is asked for. */
export function GroupCause({ group, explanation, headline }: CauseProps): ReactNode {
  const [{ at, wait }] = useUrl();
  if (at ?? (wait && wait !== String(explanation.generation)))
    return <AskedCause group={group} headline={headline} at={at} generation={wait} />;
  const isTelling = explanation.cause && (!explanation.routine || wait);
  return isTelling && <Cause group={group} explanation={explanation} headline={headline} />;
}
