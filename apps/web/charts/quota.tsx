import type { ReactNode } from 'react';
import type { QuotaShortfall } from '../../../libs/client/api.js';
import { formatAmount, plural } from '../logic/format.js';
import { type QuotaShare, quotaRoomOf } from '../logic/shortfall.js';
import { Keyed } from '../ui/layout.js';
import { GroupLink, QueueLink } from '../ui/links.js';
import { RequestBar } from './room.js';

interface QuotaProps {
  shortfall: QuotaShortfall;
  system: string;
}

function Share({ share: { holder, amount }, shortfall, system }: QuotaProps & { share: QuotaShare }): ReactNode {
  const size = formatAmount(shortfall.resource, amount);
  if (!holder)
    return shortfall.queue === null ? `Other Pods held ${size}` : `${size} reported in use, with no holder on record`;
  const { id, namespace, name, queue, count, borrowing } = holder;
  return (
    <>
      {id && namespace && name ? <GroupLink id={id} namespace={namespace} name={name} /> : plural(count, 'other group')}{' '}
      held {size}
      {queue && queue !== shortfall.queue && (
        <>
          {' '}
          in <QueueLink name={queue} system={system} />
        </>
      )}
      {borrowing && ', which was borrowing'}
    </>
  );
}

function figuresOf({ queue, cohort, resource, requested, quota, used, limit, short, most }: QuotaShortfall): string {
  const amount = (value: number): string => formatAmount(resource, value);
  const whose = queue === null ? 'The nodes had' : cohort === null ? 'The quota was' : "The queue's own quota was";
  const sentences = [
    requested !== null && `It asked for ${amount(requested)}.`,
    most !== null && `It could never get more than ${amount(most)}.`,
    most === null &&
      quota !== null &&
      `${whose} ${amount(quota)}${used === null ? '' : `, with ${amount(used)} in use`}.`,
    most === null &&
      limit !== null &&
      quota !== null &&
      limit > quota &&
      `The queue could borrow up to ${amount(limit - quota)}.`,
    most === null && short !== null && `The group was ${amount(short)} short.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Who held one quota, with the group's request laid after them. The text around the bar says all that it shows. */
export function QuotaBar({ shortfall, system }: QuotaProps): ReactNode {
  const { queue, cohort, flavor, resource } = shortfall;
  const { shares, shape } = quotaRoomOf(shortfall);
  return (
    <div className="room quota">
      <p>
        <strong>{resource}</strong>
        <span className="muted">
          {flavor && ` in flavor ${flavor}`}
          {queue ? ` of queue ${queue}` : ' of all nodes'}
          {cohort && `, in cohort ${cohort}`}
        </span>
      </p>
      <p>{figuresOf(shortfall)}</p>
      {shape && <RequestBar shape={shape} shares={shares} />}
      {shares.length > 0 && (
        <ul className="legend">
          {shares.map((share, index) => (
            <li key={index}>
              <Keyed look={{ label: '', colour: share.colour }}>
                <span>
                  <Share share={share} shortfall={shortfall} system={system} />
                </span>
              </Keyed>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
