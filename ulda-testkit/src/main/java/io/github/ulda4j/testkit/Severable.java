package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.StorageAdapter;

/**
 * An adapter that a test can cut off from its store, as a relay in front of the database can. The
 * other adapters of the test stay connected. {@link ChangeFeedContract} calls the methods once
 * each, in the order in which they stand here.
 */
public interface Severable {
  /**
   * Returns the adapter, which the contract closes. Give it short timeouts, since the contract
   * waits for it to notice the outage.
   *
   * @return the adapter
   */
  StorageAdapter storage();

  /**
   * Keeps the adapter from reaching the store, on old and new connections.
   *
   * @throws Exception if that fails
   */
  void sever() throws Exception;

  /**
   * Makes the store discard the news that this adapter has not fetched, as it would in a long
   * outage. Do nothing if your store keeps all news for ever.
   *
   * @throws Exception if that fails
   */
  void forgetMissed() throws Exception;

  /**
   * Lets the adapter reach the store again.
   *
   * @throws Exception if that fails
   */
  void restore() throws Exception;
}
