/** The server side of an end-to-end encrypted notebook. All that knows of notes is in the page. */
@NullMarked
package io.github.ulda4j.examples.notes;

import org.jspecify.annotations.NullMarked;
