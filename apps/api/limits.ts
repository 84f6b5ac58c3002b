const SECOND = 1000;
const MIB = 1024 * 1024;

export const MAX_TOKEN_LENGTH = 12 * 1024;

export const MAX_GRAPHQL_BYTES = 128 * 1024;
export const MAX_GRAPHQL_TOKENS = 7500;
export const MAX_GRAPHQL_DEPTH = 12;
/** Roughly, the values that an answer could hold if every page were full. */
export const MAX_GRAPHQL_COST = 500_000;
/** WebSockets without a subscription, signed in or not. */
export const MAX_IDLE_SOCKETS = 500;

/** Of one answer to an assistant. About 3,000 tokens. */
export const MAX_TOOL_CHARACTERS = 10_000;
export const DEFAULT_TOOL_ROWS = 20;
export const MAX_TOOL_ROWS = 50;
export const MAX_MCP_BYTES = 128 * 1024;
export const MAX_MCP_BATCH = 10;

/** An API server sends up to 400 entries at once, and loses a batch that is refused. */
export const MAX_AUDIT_BYTES = 128 * MIB;
export const MAX_MANIFEST_BYTES = MIB;
export const MAX_OPEN_UPLOADS = 32;
export const MAX_IMPORT_PROBLEMS = 100;
/** A longer silence between audit deliveries is a gap. */
export const AUDIT_SILENCE_MS = 300 * SECOND;
export const AUDIT_MARK_MS = 30 * SECOND;

/** Feeds, subscriptions and exports together. */
export const MAX_OPEN_STREAMS = 500;
export const MAX_STREAMS_PER_USER = 50;
export const SLOW_READER_MS = 30 * SECOND;
export const FEED_POLL_MS = SECOND / 2;
/** After a page that held something, since more is likely to follow. */
export const BUSY_FEED_POLL_MS = SECOND / 5;
export const FEED_HEARTBEAT_MS = 15 * SECOND;

/** A connection on which nothing moves for this long is closed. */
export const IDLE_CONNECTION_MS = 600 * SECOND;
export const SHUTDOWN_GRACE_MS = 10 * SECOND;

export const AUTH_TIMEOUT_MS = 5 * SECOND;
/** A revoked token or grant works for at most this long. */
export const AUTH_CACHE_MS = 10 * SECOND;
export const MAX_CACHED_CALLERS = 10_000;
export const MAX_PENDING_SIGN_INS = 256;
export const MAX_PARALLEL_REVIEWS = 16;

export const ACCESS_LOG_FLUSH_MS = SECOND;
export const MAX_UNSAVED_ACCESS_RECORDS = 20_000;
export const REFUSAL_WINDOW_MS = 60 * SECOND;
/** In one window. Further refusals are only counted. */
export const MAX_REFUSALS_PER_SOURCE = 20;
export const MAX_REFUSAL_SOURCES = 50;
