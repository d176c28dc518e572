import { Decoder } from '../../../sim/state/decode.ts';
import { COLUMN_ARRAYS, type Column, MAX_ROWS, TABLE, type Table } from '../../../sim/state/table.ts';

/**
 * Leaves the columns of tables in the bytes that it reads, and so uses those bytes up. For a large table, most of
 * an ordinary decoding's time goes on getting new memory from the system. It trusts the ids, so it is only for
 * bytes from this program's own worker.
 */
export class InPlaceDecoder extends Decoder {
  /** Where the last column ends. The bytes from there to the reading position are not needed any more. */
  private usedUpTo = 0;

  protected override rows(table: Table, _capacity: number, slots: number, size: number): void {
    const parts = table[TABLE];
    parts.ids = this.column(Uint32Array, size) as Uint32Array;
    parts.names.forEach((name, index) => {
      parts.arrays[index] = this.column(COLUMN_ARRAYS[parts.types[index]], size);
      (table.columns as Record<string, Column>)[name] = parts.arrays[index];
    });
    const { ids, rows } = parts;
    rows.length = slots + 1;
    rows.fill(0);
    for (let row = 0; row < size; row++) rows[ids[row] & MAX_ROWS] = row;
  }

  /**
   * A typed array must start at a multiple of its width, so the column moves down to one. There is always room:
   * the table's header, which has been read, spells each column's type in more bytes than that width.
   */
  private column(Typed: (typeof COLUMN_ARRAYS)[keyof typeof COLUMN_ARRAYS], size: number): Column {
    const width = Typed.BYTES_PER_ELEMENT;
    const { buffer, byteOffset, length } = this.raw(size * width);
    const start = Math.ceil(this.usedUpTo / width) * width;
    new Uint8Array(buffer).copyWithin(start, byteOffset, byteOffset + length);
    this.usedUpTo = start + length;
    return new Typed(buffer as ArrayBuffer, start, size);
  }
}
