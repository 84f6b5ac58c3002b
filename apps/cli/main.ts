#!/usr/bin/env node
import { boundHeap } from './heap.js';
import { runProgram } from './program.js';

boundHeap();
await runProgram(process.argv.slice(2));
