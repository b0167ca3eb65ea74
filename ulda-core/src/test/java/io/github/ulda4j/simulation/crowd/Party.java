package io.github.ulda4j.simulation.crowd;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** One client: a principal, an address, or with neither a single connection. */
final class Party {
  final String principal;
  final InetAddress address;

  /** A modest party has one connection, and sends a few tiny commands one at a time. */
  final boolean modest;

  int connected;
  int commands;

  Party(String principal, InetAddress address, boolean modest) {
    this.principal = principal;
    this.address = address;
    this.modest = modest;
  }

  static InetAddress address(int host) {
    try {
      return InetAddress.getByAddress(new byte[] {10, 0, (byte) (host >> 8), (byte) host});
    } catch (UnknownHostException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
