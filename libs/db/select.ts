import { type ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import type { Window } from '../domain/responses.js';
import { PodtrailError } from '../domain/errors.js';
import { checkedWindow } from '../domain/window.js';
import type { Entity } from './entity.js';
import { throwPlain } from './errors.js';

/**
 * TypeORM's query builder, with optional filters and lateral joins. Add conditions with `andWhere`: `where` would drop
 * those before it, the caller's visibility among them. Page with `limit`: `take` wraps the statement in a DISTINCT.
 */
export class Select<Row = unknown> extends SelectQueryBuilder<ObjectLiteral> {
  /** Starts from an entity, whose row is then selected, or from a table or a subquery in parentheses. */
  of(source: Entity | string, alias: string): this {
    if (typeof source === 'string') this.from(source, alias);
    else this.select(source.select(alias)).from(source.name, alias);
    return this;
  }

  /** Gives the placeholder for a value, such as `:v3::text`. Values only ever travel as parameters. */
  bind(value: unknown, type = 'text'): string {
    if ([value].flat().some((item) => typeof item === 'string' && item.includes('\0'))) {
      throw new PodtrailError('BAD_INPUT', 'A parameter holds a NUL character, which no name has. Remove it.');
    }
    const name = `v${Object.keys(this.expressionMap.parameters).length}`;
    this.setParameter(name, value);
    return `:${name}::${type}`;
  }

  /** Adds the condition that `build` makes of the value's placeholder, unless the value is undefined. */
  when(value: unknown, build: (placeholder: string) => string, type = 'text'): this {
    return value === undefined ? this : this.andWhere(build(this.bind(value, type)));
  }

  /** The condition that a column has this value, or any in a list. Only plain equality lets an index give rows in order. */
  isAny(column: string, value: unknown, type = 'text'): string {
    const values = [value].flat();
    return `${column} = ${values.length === 1 ? this.bind(values[0], type) : `ANY(${this.bind(values, `${type}[]`)})`}`;
  }

  /** Adds that condition, unless the value is undefined. */
  equals(column: string, value: unknown, type = 'text'): this {
    return value === undefined ? this : this.andWhere(this.isAny(column, value, type));
  }

  among(column: string, values: readonly string[] | undefined, type = 'uuid'): this {
    return this.when(values, (list) => `${column} = ANY(${list})`, `${type}[]`);
  }

  /** Each of these fields that the query gives must equal the entity's text field of the same name. */
  filterBy<Query>(query: Query, ...fields: (keyof Query & string)[]): this {
    const table = this.expressionMap.mainAlias!;
    for (const field of fields) {
      const column = table.hasMetadata ? table.metadata.findColumnWithPropertyName(field)?.databaseName : undefined;
      this.equals(`${table.name}.${column ?? field}`, query[field]);
    }
    return this;
  }

  within(column: string, window: Window): this {
    const { since, until } = checkedWindow(window);
    this.when(since, (time) => `${column} >= ${time}`, 'timestamptz');
    return this.when(until, (time) => `${column} < ${time}`, 'timestamptz');
  }

  /** Reads its rows from a subquery in parentheses, in place of the table. */
  through(subquery: string): this {
    this.expressionMap.findAliasByName(this.alias).subQuery = subquery;
    return this;
  }

  joinLateral(kind: 'inner' | 'left', subquery: string, alias: string): this {
    this[`${kind}Join`](subquery, alias, 'true');
    this.expressionMap.findAliasByName(alias).subQuery = `LATERAL ${subquery}`;
    return this;
  }

  /** A copy. Like `part`, it shares this builder's parameters, so that their SQL can meet in one statement. */
  override clone(): this {
    const copy = super.clone();
    copy.expressionMap.parameters = this.expressionMap.parameters;
    return copy;
  }

  /** A new builder for another part of the same statement. */
  part<Other = unknown>(source: Entity | string, alias: string): Select<Other> {
    const part = new Select<Other>(this.dataSource, this.queryRunner);
    part.expressionMap.parameters = this.expressionMap.parameters;
    return part.of(source, alias);
  }

  /** For a statement that is written out. It is without the word WHERE. */
  get whereSql(): string {
    return this.createWhereClausesExpression(this.expressionMap.wheres) || 'true';
  }

  /** SQL names columns here as everywhere. Searching it for fields would be half the cost of building a statement. */
  protected override replacePropertyNamesForTheWholeQuery(statement: string): string {
    return statement;
  }

  /** Runs the builder's own statement, or one that was written out with its conditions and placeholders. */
  rows<Found = Row>(statement = this.getQuery()): Promise<Found[]> {
    const [text, values] = this.dataSource.driver.escapeQueryWithParameters(statement, this.getParameters());
    return this.dataSource.query<Found[]>(text, values, this.queryRunner).catch(throwPlain);
  }
}
