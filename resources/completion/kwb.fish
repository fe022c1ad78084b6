function __kwb_offers
    set -l typed (commandline -ct)
    for offer in (kwb --complete (commandline -opc)[2..] "$typed" 2>/dev/null)
        if test $offer = :files
            __fish_complete_path "$typed"
        else
            echo $offer
        end
    end
end
complete -c kwb -f -a '(__kwb_offers)'
