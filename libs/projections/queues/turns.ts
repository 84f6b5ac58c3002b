import type { Sql } from '../../db/sql.js';
import { groupBy } from '../../domain/collections.js';
import type { Turn } from '../../domain/queue/passage.js';

interface Generation {
  id: string;
  generation: number;
}

const TURNS = `
  SELECT group_id AS id, generation, at, entry ->> 'reason' AS reason FROM group_entries
  WHERE (group_id, generation) IN (SELECT * FROM unnest($1::uuid[], $2::integer[])) AND kind = 'StateChanged'
  ORDER BY at, place`;

const keyOf = ({ id, generation }: Generation): string => `${id}/${generation}`;

/** Gives the changes of state of any of these generations, in order. */
export async function turnsOf(sql: Sql, generations: readonly Generation[]): Promise<(of: Generation) => Turn[]> {
  const rows = await sql.query<Turn & Generation>(TURNS, [
    generations.map(({ id }) => id),
    generations.map(({ generation }) => generation),
  ]);
  const turns = groupBy(rows, keyOf);
  return (of) => turns.get(keyOf(of)) ?? [];
}
