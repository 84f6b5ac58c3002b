import type { ReactNode } from 'react';
import type { Explanation, Pod, StoryTopic, Turn } from '../../../libs/client/api.js';
import { isTelling } from '../../../libs/domain/wait/model.js';
import { FunnelChart } from '../charts/funnel.js';
import { distinctCauses, lookOfCause } from '../logic/blockers.js';
import { capital } from '../logic/format.js';
import { formatTime } from '../logic/time.js';
import { useZone } from '../state/preferences.js';
import { usePages } from '../state/queries.js';
import { useNowMs, useUrl } from '../state/scope.js';
import { TimeFilter } from '../ui/filters.js';
import { Badge, Card, Facts, Keyed } from '../ui/layout.js';
import { Loaded, More } from '../ui/loaded.js';
import { Lines } from '../ui/story.js';
import { Time } from '../ui/time.js';
import { ClosestNodes } from './pod-nodes.js';

const FIRST_NODES = 4;
const MORE_NODES = 20;

const linesOf = ({ story }: Explanation, ...topics: StoryTopic[]) =>
  story.sections.filter(({ topic }) => topics.includes(topic)).flatMap(({ lines }) => lines);

function Answers({ explanation }: { explanation: Explanation }): ReactNode {
  const { remedies, began, ended } = explanation;
  const told = (topic: StoryTopic, turn?: Turn | null): ReactNode => {
    const lines = linesOf(explanation, topic);
    return lines.length > 0 && <Lines lines={lines} note={turn?.inferred ? 'inferred' : undefined} />;
  };
  const facts = {
    Closest: told('closest'),
    Began: told('began', began),
    Ended: told('ended', ended),
    [remedies.length > 1 ? 'Remedies' : 'Remedy']: remedies.length > 0 && (
      <ul className="remedies">
        {remedies.map(({ message }) => (
          <li key={message}>{capital(message)}.</li>
        ))}
      </ul>
    ),
  };
  return <Facts facts={facts} />;
}

function Checked({ explanation }: { explanation: Explanation }): ReactNode {
  const { check } = explanation;
  const lines = linesOf(explanation, 'check', 'lacks');
  if (lines.length === 0) return null;
  return (
    <div className={check === 'differs' ? 'notice waiting' : 'checked'}>
      {check !== 'differs' && <Badge word={check}>{check === 'agrees' ? 'Checked' : 'Unchecked'}</Badge>}
      <Lines lines={lines} />
    </div>
  );
}

export function Replayed({ explanation }: { explanation: Explanation }): ReactNode {
  const { cause, check, funnel } = explanation;
  return (
    <>
      {check === 'differs' && <Checked explanation={explanation} />}
      <div className="explained">
        {!!funnel[0]?.nodes && (
          <div className="stack">
            <FunnelChart steps={funnel} />
            {cause && !!funnel.at(-1)?.nodes && (
              <p className="footnote">The replay found no obstacle on what is left.</p>
            )}
          </div>
        )}
        <Answers explanation={explanation} />
      </div>
      {check !== 'differs' && <Checked explanation={explanation} />}
    </>
  );
}

function Explained({ explanation, headline }: { explanation: Explanation; headline: string }): ReactNode {
  const { cause, story } = explanation;
  const [{ at }] = useUrl();
  const isSaid = !at && (story.headline === headline || (!!cause && headline.includes(cause.message)));
  return (
    <>
      {!isSaid && <p>{story.headline}</p>}
      <Replayed explanation={explanation} />
    </>
  );
}

/** If the cause changed during the wait, the way to each. */
function EachCause({ pod, shownAt }: { pod: Pod; shownAt: string | undefined }): ReactNode {
  const [, change] = useUrl();
  const spans = distinctCauses(pod, useNowMs());
  if (spans.length < 2) return null;
  return (
    <div className="row each-cause" role="group" aria-label="Its causes, in order">
      {spans.map((span) => (
        <button key={span.at} aria-pressed={span.at === shownAt} onClick={() => change({ at: span.at })}>
          <Keyed look={lookOfCause(span)} /> <Time at={span.at} part="second" />
        </button>
      ))}
    </div>
  );
}

/** Asked apart from the Pod's story, which stays on screen if the replay is slow or fails. */
export function PodCause({ pod, headline }: { pod: Pod; headline: string }): ReactNode {
  const [{ at }, change] = useUrl();
  const [zone] = useZone();
  const pages = usePages('podExplanation', { uid: pod.uid, at, limit: FIRST_NODES }, MORE_NODES);
  const shown = pages.error ? undefined : pages.data;
  const cause = shown ? shown[0].cause : pod.cause;
  const aside = (
    <>
      <TimeFilter name="at" label="As of" placeholder={shown && !at ? formatTime(shown[0].at, zone) : ''} />
      {at && <button onClick={() => change({ at: '' })}>Reset</button>}
    </>
  );
  return (
    <>
      <Card
        title={cause ? 'Root cause' : 'Where it could go'}
        badge={isTelling(cause) && <Keyed look={lookOfCause(cause)} />}
        aside={aside}
      >
        <EachCause pod={pod} shownAt={shown?.[0].at} />
        <Loaded from={pages}>{([explanation]) => <Explained explanation={explanation} headline={headline} />}</Loaded>
      </Card>
      {shown && shown[0].nodes.length > 0 && (
        <div aria-busy={pages.isPlaceholderData}>
          <ClosestNodes pages={shown} more={<More of={pages} />} />
        </div>
      )}
    </>
  );
}
