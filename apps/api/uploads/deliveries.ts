import { HttpException } from '@nestjs/common';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { MAX_AUDIT_BYTES } from '../limits.js';

/** Two of the largest, with room beside them for ordinary ones. */
const MAX_HELD_AUDIT_BYTES = 2.25 * MAX_AUDIT_BYTES;

/** An audit delivery is held whole until it is stored, so all of them together get a fixed amount of memory. */
export class Deliveries {
  private held = 0;

  constructor(private readonly room = MAX_HELD_AUDIT_BYTES) {}

  /** `declared` is the length that the request states, or 0. */
  async hold<T>(body: AsyncIterable<Buffer>, declared: number, use: (whole: Buffer) => Promise<T>): Promise<T> {
    let own = 0;
    let chunks: Buffer[] | undefined = [];
    const grow = (size: number): void => {
      if (size > MAX_AUDIT_BYTES)
        throw new PodtrailError('TOO_LARGE', `A delivery may hold ${MAX_AUDIT_BYTES} bytes. Send smaller batches.`);
      if (!chunks || size <= own) return;
      const fits = this.held - own + size <= this.room;
      this.held += fits ? size - own : -own;
      own = fits ? size : 0;
      if (!fits) chunks = undefined;
    };
    try {
      grow(declared);
      let size = 0;
      // One that has no room is still read to its end: a sender that is cut off would not see why.
      for await (const chunk of body) {
        grow((size += chunk.length));
        chunks?.push(chunk);
      }
      if (!chunks) throw new HttpException('Too many large audit deliveries are under way. Try again.', 429);
      return await use(Buffer.concat(chunks.splice(0), size));
    } finally {
      this.held -= own;
    }
  }
}
