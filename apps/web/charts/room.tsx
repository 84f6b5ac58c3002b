import type { ReactNode } from 'react';
import type { Holder } from '../../../libs/client/api.js';
import { formatAmount, plural } from '../logic/format.js';
import type { BarShape, Room } from '../logic/room.js';
import { Keyed } from '../ui/layout.js';
import { HolderLink } from '../ui/links.js';

interface RequestBarProps {
  shape: BarShape;
  shares: readonly { amount: number; colour: string }[];
}

/** What was held, and a request laid after it. */
export function RequestBar({ shape, shares }: RequestBarProps): ReactNode {
  const { nodePercent, heldPercent, fitsPercent, shortPercent } = shape;
  const held = shares.reduce((sum, { amount }) => sum + amount, 0);
  const width = (percent: number) => ({ width: `${percent}%` });
  return (
    <div className="bar" aria-hidden>
      <span className="capacity" style={width(nodePercent)} />
      <span className="shares" style={width(heldPercent)}>
        {shares.map(({ amount, colour }, index) => (
          <span key={index} style={{ flexGrow: (10_000 * amount) / held, background: colour }} />
        ))}
      </span>
      {fitsPercent > 0 && <span className="request" style={width(fitsPercent)} />}
      {shortPercent > 0 && <span className="request hatched bad" style={width(shortPercent)} />}
    </div>
  );
}

interface RoomProps {
  room: Room;
  colourOf: (holder: Holder | undefined) => string;
  /** The record may lack some of the node's Pods. */
  lacksPods: boolean;
}

/** Who held one resource of a node, with the Pod's request laid after them. The text beside the bar says all that it shows. */
export function RoomBar({ room, colourOf, lacksPods }: RoomProps): ReactNode {
  const { resource, allocatable, free, shares } = room;
  const amount = (value: number): string => formatAmount(resource, value);
  if (allocatable === 0 && shares.length === 0) return <span className="muted">No {resource}</span>;
  return (
    <div className="room">
      <RequestBar shape={room} shares={shares.map((share) => ({ ...share, colour: colourOf(share.holder) }))} />
      <ul className="legend">
        <li>
          <span>
            <strong>{amount(Math.abs(free))}</strong> {free < 0 ? 'over its' : 'free of'} {amount(allocatable)}{' '}
            {resource}
            {lacksPods && ', by the Pods on record'}
          </span>
        </li>
        {shares.map(({ holder, count, amount: value }, index) => (
          <li key={index}>
            <Keyed look={{ label: '', colour: colourOf(holder) }}>
              <span>
                {holder ? <HolderLink holder={holder} /> : plural(count, 'other Pod')} held {amount(value)}
              </span>
            </Keyed>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function RoomKey({ of = 'Pod' }: { of?: string }): ReactNode {
  return (
    <ul className="legend muted">
      <li>
        <span className="swatch capacity" /> Free
      </li>
      <li>
        <span className="swatch request" /> This {of}'s request
      </li>
      <li>
        <span className="swatch request hatched bad" /> The part that does not fit
      </li>
    </ul>
  );
}
