package io.github.ulda4j.examples.standalone;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;

/** Standard output, for a command's data alone. */
final class StandardOutput {
  private StandardOutput() {}

  /**
   * Stops the JVM's log from going there, as its warnings and {@code -Xlog} do by default. What the
   * JVM has logged before now is whole lines, which an import passes over.
   */
  static OutputStream take() {
    System.setOut(System.err);
    try {
      ManagementFactory.getPlatformMBeanServer()
          .invoke(
              new ObjectName("com.sun.management:type=DiagnosticCommand"),
              "vmLog",
              new Object[] {new String[] {"output=stdout", "what=all=off"}},
              new String[] {String[].class.getName()});
    } catch (JMException notHotSpot) {
      // Only HotSpot has that log.
    }
    // System.out would hide a full disk or a closed pipe.
    return new FileOutputStream(FileDescriptor.out);
  }
}
