import type { Zone } from '../../libs/text/zone.js';

/** What `--timezone` names. It is set before a command's own flags are read. */
export const chosen: { zone?: Zone } = {};
