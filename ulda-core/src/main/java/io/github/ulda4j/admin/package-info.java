/** What an administrator does with records: count, list, assign, erase, export and import them. */
@NullMarked
package io.github.ulda4j.admin;

import org.jspecify.annotations.NullMarked;
