% An interpreter that loads libpvm with dlopen: sums and messages to itself, until it is told to stop.
require ("pvm");

variable tid = pvm_mytid ();
while (stat_file ("stop") == NULL)
{
   variable total = 0, i;
   _for i (1, 20000, 1) total += i;
   pvm_send_obj (tid, 1, total);
   () = pvm_recv (tid, 1);
   if (pvm_recv_obj () != 200010000) exit (2);
}
pvm_exit ();
