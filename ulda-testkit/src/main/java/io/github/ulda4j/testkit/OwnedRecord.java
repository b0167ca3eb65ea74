package io.github.ulda4j.testkit;

/**
 * One record as its owner knows it: its chain, how far along that it is, and its payload. It makes
 * the entries of valid writes, and says what a read should return. It is not thread-safe.
 *
 * <pre>{@code
 * OwnedRecord note = client.create(OwnedRecord.random());
 * client.update(note.advance(newPayload));
 * assertThat(client.read(note.id())).containsExactly(note.current());
 * client.delete(note.deletion());
 * }</pre>
 */
public final class OwnedRecord {
  private final WitnessChain chain;
  private long id;
  private long age;
  private byte[] payload;

  /**
   * Describes a record that is still to be created.
   *
   * @param chain its witnesses
   * @param payload its first payload
   */
  public OwnedRecord(WitnessChain chain, byte[] payload) {
    this.chain = chain;
    this.payload = payload;
  }

  /**
   * Describes a record in mode X with a small random payload.
   *
   * @return the record, which is still to be created
   */
  public static OwnedRecord random() {
    return random(Rows.SMALL);
  }

  /**
   * Describes a record in mode X with a random payload.
   *
   * @param payloadLength the payload's length
   * @return the record, which is still to be created
   */
  public static OwnedRecord random(int payloadLength) {
    return new OwnedRecord(WitnessChain.random(WitnessChain.Mode.X), Rows.bytes(payloadLength));
  }

  /**
   * Tells the record's ID.
   *
   * @return the ID, or 0 until it is created
   */
  public long id() {
    return id;
  }

  /**
   * Takes the ID that the server gave. {@link UldaClient#create(OwnedRecord)} does this for you.
   *
   * @param id the ID
   */
  public void created(long id) {
    this.id = id;
  }

  /**
   * Tells what should be stored.
   *
   * @return the record as a read returns it, or the entry that creates it
   */
  public Entry current() {
    return new Entry(id, chain.at(age), payload);
  }

  /**
   * Makes the next update, with a small random payload, and stays where it is.
   *
   * @return the update
   */
  public Entry candidate() {
    return candidate(1, Rows.bytes(Rows.SMALL));
  }

  /**
   * Makes an update, and stays where it is.
   *
   * @param gap how many steps along the chain its witness is
   * @param newPayload its payload
   * @return the update
   */
  public Entry candidate(int gap, byte[] newPayload) {
    return new Entry(id, chain.at(age + gap), newPayload);
  }

  /**
   * Makes the next update, with a small random payload, and takes it as accepted.
   *
   * @return the update
   */
  public Entry advance() {
    return advance(Rows.bytes(Rows.SMALL));
  }

  /**
   * Makes the next update, and takes it as accepted.
   *
   * @param newPayload its payload
   * @return the update
   */
  public Entry advance(byte[] newPayload) {
    return advance(1, newPayload);
  }

  /**
   * Makes an update, and takes it as accepted.
   *
   * @param gap how many steps along the chain its witness is
   * @param newPayload its payload
   * @return the update
   */
  public Entry advance(int gap, byte[] newPayload) {
    age += gap;
    payload = newPayload;
    return current();
  }

  /**
   * Makes the entry that deletes the record.
   *
   * @return the deletion
   */
  public Entry deletion() {
    return Entry.deletion(id, chain.at(age + 1));
  }
}
